// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package faketailnet

import (
	"path"
	"regexp"
	"slices"
	"time"
)

// Scope is a permission of a [Client]. Each also has a read-only form, spelt
// with the suffix ":read".
type Scope string

// The scopes that the admin API checks.
const (
	ScopeAll      Scope = "all"
	ScopeAuthKeys Scope = "auth_keys"
	ScopeDevices  Scope = "devices:core"
	ScopeRoutes   Scope = "devices:routes"
	ScopeServices Scope = "services"

	readOnly Scope = ":read"
)

// Client is an OAuth client or, with an Audience, a federated identity.
type Client struct {
	ID string
	// Secret is what the client-credentials grant requires.
	Secret string
	// Audience is what token exchange requires of a JWT, besides that it has not
	// expired. The signature is not checked.
	Audience string
	// Subject, if set, is a pattern that the JWT's subject must match.
	Subject string
	// Scopes defaults to what an operator is usually granted: auth keys, devices
	// and Services, but not routes.
	Scopes []Scope
	// Tags are the tags the client owns. They may be patterns, as "tag:test-*".
	Tags []string
}

// AddClient adds a client. If it replaces one with the same ID, that client's access tokens are revoked.
func (t *Tailnet) AddClient(client Client) {
	if client.Scopes == nil {
		client.Scopes = []Scope{ScopeAuthKeys, ScopeDevices, ScopeServices}
	}
	client.Scopes, client.Tags = slices.Clone(client.Scopes), slices.Clone(client.Tags)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.clients[client.ID] = &client
}

// RemoveClient revokes a client and its access tokens.
func (t *Tailnet) RemoveClient(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.clients, id)
}

// RevokeTokens invalidates every access token issued so far.
func (t *Tailnet) RevokeTokens() {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.tokens)
}

// grant is what an access token allows.
type grant struct {
	client  *Client
	scopes  []Scope
	expires time.Time
}

// administrator is the grant of the static token, and of the Tailnet's Go methods.
var administrator = grant{client: &Client{Tags: []string{"*"}}, scopes: []Scope{ScopeAll}}

func (g grant) allows(scope Scope, write bool) bool {
	return slices.ContainsFunc(g.scopes, func(held Scope) bool {
		return held == scope || held == ScopeAll || !write && (held == scope+readOnly || held == ScopeAll+readOnly)
	})
}

var tagPattern = regexp.MustCompile(`^tag:[a-zA-Z][a-zA-Z0-9-]*$`)

func (g grant) checkTags(tags []string) error {
	var refused []string
	for _, tag := range tags {
		owned := slices.ContainsFunc(g.client.Tags, func(pattern string) bool { return matches(pattern, tag) })
		if !owned || !tagPattern.MatchString(tag) {
			refused = append(refused, tag)
		}
	}
	if len(refused) > 0 {
		return invalid("requested tags %v are invalid or not permitted", refused)
	}
	return nil
}

func matches(pattern, s string) bool {
	ok, err := path.Match(pattern, s)
	return ok && err == nil
}
