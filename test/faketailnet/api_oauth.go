// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package faketailnet

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
)

type tokenBody struct {
	AccessToken string `json:"access_token"`
	TokenType   string `json:"token_type"`
	ExpiresIn   int    `json:"expires_in"`
	Scope       string `json:"scope"`
}

func (t *Tailnet) apiToken(c call) (any, error) {
	if grantType := c.PostFormValue("grant_type"); grantType != "" && grantType != "client_credentials" {
		return nil, invalid("unsupported grant_type %q", grantType)
	}
	id, secret := c.PostFormValue("client_id"), c.PostFormValue("client_secret")
	if user, password, ok := c.BasicAuth(); ok {
		// RFC 6749 form-encodes the ID and the secret. A value that does not decode matches no client.
		id, _ = url.QueryUnescape(user)
		secret, _ = url.QueryUnescape(password)
	}
	client, ok := t.clients[id]
	if !ok || secret == "" || secret != client.Secret {
		return nil, errUnauthorized
	}
	return t.issueToken(client, strings.Fields(c.PostFormValue("scope")))
}

func (t *Tailnet) apiTokenExchange(c call) (any, error) {
	client, ok := t.clients[c.PostFormValue("client_id")]
	if !ok || client.Audience == "" {
		return nil, errUnauthorized
	}
	claims, err := parseClaims(c.PostFormValue("jwt"))
	switch {
	case err != nil:
		return nil, invalid("jwt: %v", err)
	case time.Now().Unix() >= claims.Expires:
		return nil, fmt.Errorf("%w: the JWT has expired", errUnauthorized)
	case !slices.Contains(claims.Audience, client.Audience):
		return nil, fmt.Errorf("%w: the JWT is for another audience", errUnauthorized)
	case client.Subject != "" && !matches(client.Subject, claims.Subject):
		return nil, fmt.Errorf("%w: the JWT is for another subject", errUnauthorized)
	}
	return t.issueToken(client, nil)
}

// issueToken grants the requested scopes, or all the client's if none is.
func (t *Tailnet) issueToken(client *Client, requested []string) (any, error) {
	if len(requested) == 0 {
		requested = stringsOf(client.Scopes)
	}
	held := grant{scopes: client.Scopes}
	g := grant{client: client, expires: time.Now().Add(t.opts.TokenLifetime)}
	for _, scope := range requested {
		base, isRead := strings.CutSuffix(scope, string(readOnly))
		if !held.allows(Scope(base), !isRead) {
			return nil, fmt.Errorf("%w: the client cannot grant scope %q", errForbidden, scope)
		}
		g.scopes = append(g.scopes, Scope(scope))
	}
	token := "tskey-api-" + rand.Text()
	t.tokens[token] = g
	return tokenBody{token, "Bearer", int(t.opts.TokenLifetime.Seconds()), strings.Join(requested, " ")}, nil
}

type jwtClaims struct {
	Audience audiences `json:"aud"`
	Subject  string    `json:"sub"`
	Expires  int64     `json:"exp"`
}

// audiences is a JWT's "aud", which is one string or a list.
type audiences []string

func (a *audiences) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) == nil {
		*a = audiences{one}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(a))
}

func parseClaims(jwt string) (jwtClaims, error) {
	var claims jwtClaims
	parts := strings.Split(jwt, ".")
	if len(parts) != 3 {
		return claims, fmt.Errorf("has %d parts, not 3", len(parts))
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil {
		return claims, err
	}
	err = json.Unmarshal(payload, &claims)
	return claims, err
}

func stringsOf[T any](values []T) []string {
	out := make([]string, len(values))
	for i, value := range values {
		out[i] = fmt.Sprint(value)
	}
	return out
}
