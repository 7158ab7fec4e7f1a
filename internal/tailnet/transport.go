// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package tailnet

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/time/rate"
)

const (
	// Tailscale publishes no rate limit, so this one only smooths out bursts of calls.
	callsPerSecond = 50
	callTimeout    = 10 * time.Second

	defaultRetryAfter = 5 * time.Second
	maxRetryAfter     = time.Hour
)

// credential matches Tailscale's keys, tokens and client secrets, and JWTs. They are redacted from error responses,
// because those are copied into status conditions.
var credential = regexp.MustCompile(`tskey-[\w-]+|eyJ[\w-]+\.[\w-]+\.[\w-]*`)

// throttle limits and times out calls, obeys Retry-After, and turns failures into *statusError.
type throttle struct {
	base    http.RoundTripper
	limiter *rate.Limiter
	// hold is the latest response that asked the client to wait.
	hold atomic.Pointer[statusError]
}

func newThrottle(tailnet string) *throttle {
	base := http.DefaultTransport.(*http.Transport).Clone()
	base.MaxIdleConnsPerHost = callsPerSecond
	return &throttle{base: metered{base: base, tailnet: tailnet}, limiter: rate.NewLimiter(callsPerSecond, callsPerSecond)}
}

func (t *throttle) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := t.limiter.Wait(request.Context()); err != nil {
		return nil, err
	}
	if hold := t.hold.Load(); hold != nil && time.Now().Before(hold.retryAt) {
		return nil, hold
	}

	ctx, cancel := context.WithTimeout(request.Context(), callTimeout)
	defer cancel()
	response, err := t.base.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	if response.StatusCode < http.StatusBadRequest {
		response.Body = io.NopCloser(bytes.NewReader(body))
		return response, nil
	}

	// Parse the error here, because the client library drops the status code of a response that is not JSON,
	// such as a gateway's error page.
	var answer struct{ Message string }
	_ = json.Unmarshal(body, &answer)
	failure := &statusError{code: response.StatusCode, message: credential.ReplaceAllString(answer.Message, "[redacted]"), retryAt: retryAt(response)}
	failure.misrouted = failure.code == http.StatusNotFound && strings.HasPrefix(response.Header.Get("Content-Type"), "text/html")
	if !failure.retryAt.IsZero() {
		t.hold.Store(failure)
	}
	return nil, failure
}

// retryAt returns the time before which the server wants no more calls, or zero.
func retryAt(response *http.Response) time.Time {
	header := response.Header.Get("Retry-After")
	var wait time.Duration
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(header); err == nil {
		wait = time.Until(at)
	} else if response.StatusCode == http.StatusTooManyRequests {
		wait = defaultRetryAfter
	} else {
		return time.Time{}
	}
	return time.Now().Add(min(wait, maxRetryAfter))
}

// authorizer adds an access token to each call, and fetches a new token when it has no valid one.
type authorizer struct {
	base  http.RoundTripper
	fetch tokenSource
	// token holds the current token. The channel acts as a mutex that a caller can stop waiting for
	// when its context ends.
	token chan *oauth2.Token
	// rejected is the last token that the server rejected.
	rejected atomic.Pointer[oauth2.Token]
}

func newAuthorizer(base http.RoundTripper, fetch tokenSource) *authorizer {
	a := &authorizer{base: base, fetch: fetch, token: make(chan *oauth2.Token, 1)}
	a.token <- nil
	return a
}

func (a *authorizer) RoundTrip(request *http.Request) (*http.Response, error) {
	token, fresh, err := a.current(request.Context())
	if err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	token.SetAuthHeader(request)
	response, err := a.base.RoundTrip(request)
	if failure, ok := errors.AsType[*statusError](err); ok && failure.code == http.StatusUnauthorized {
		a.rejected.Store(token)
		if !fresh {
			return nil, errors.New("the access token is no longer accepted")
		}
	}
	return response, err
}

// current returns a valid token, and whether it was fetched just now.
func (a *authorizer) current(ctx context.Context) (token *oauth2.Token, fresh bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	select {
	case token = <-a.token:
	case <-ctx.Done():
		return nil, false, ctx.Err()
	}
	if fresh = !token.Valid() || token == a.rejected.Load(); fresh {
		token, err = a.fetch(ctx)
	}
	a.token <- token
	return token, fresh, err
}
