// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

const (
	// maxMirrors is how many copies of requests may be under way. A slow mirror then misses some, and delays none.
	maxMirrors    = 256
	mirrorTimeout = 10 * time.Second
)

var mirrorSlots = make(chan struct{}, maxMirrors)

// RoundTrip implements http.RoundTripper. It mirrors the request and retries it, as its rule says.
func (x *exchange) RoundTrip(out *http.Request) (*http.Response, error) {
	rule := x.match.rule
	x.mirror(out, rule.Filters.Mirrors)
	x.mirror(out, x.target.Filters.Mirrors)
	for retries := 0; ; retries++ {
		response, err := x.attempt(out)
		if retries == rule.Retry.Attempts || out.Context().Err() != nil ||
			(err == nil && !slices.Contains(rule.Retry.Codes, response.StatusCode)) || !x.body.rewind() {
			return response, err
		}
		if err == nil {
			_ = response.Body.Close()
		}
		select {
		case <-time.After(rule.Retry.Backoff):
		case <-out.Context().Done():
			return nil, context.Cause(out.Context())
		}
	}
}

// attempt is deliver within the rule's time limits for one attempt.
func (x *exchange) attempt(out *http.Request) (*http.Response, error) {
	limits := x.match.rule.Timeouts
	if limits.Attempt == 0 && limits.Answer == 0 {
		return x.deliver(out, x.backend, x.target.Dialect, x.body)
	}
	// The context ends with the request's, so a response that is still being read needs no call of cancel.
	ctx, cancel := context.WithCancelCause(out.Context())
	expire := func() { cancel(context.DeadlineExceeded) }
	if limits.Attempt > 0 {
		timer := time.AfterFunc(limits.Attempt, expire)
		context.AfterFunc(ctx, func() { timer.Stop() })
	}
	if limits.Answer > 0 {
		var answered atomic.Bool
		defer answered.Store(true)
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) {
			timer := time.AfterFunc(limits.Answer, func() {
				if !answered.Load() {
					expire()
				}
			})
			context.AfterFunc(out.Context(), func() { timer.Stop() })
		}})
	}
	response, err := x.deliver(out.WithContext(ctx), x.backend, x.target.Dialect, x.body)
	if err != nil {
		err = errors.Join(err, context.Cause(ctx))
	}
	return response, err
}

// deliver sends a request to an endpoint of a backend. It goes on to the next if that can do no harm, so that a Pod
// which has just gone costs no request.
func (x *exchange) deliver(out *http.Request, b *backend, dialect routetable.Dialect, body *tape) (response *http.Response, err error) {
	transport, scheme := x.router.transportTo(b, dialect, x.gateway, out.Header["Upgrade"] != nil)
	err, repeated := errNoEndpoint, false
	for e := range b.candidates() {
		// The transport may still be reading the request of the try before.
		request, address := *out, *out.URL
		address.Scheme, address.Host = scheme, e.address
		request.URL = &address
		if body != nil {
			request.Body, request.GetBody = body.play(), body.replay
		}
		if response, err = transport.RoundTrip(&request); err == nil || out.Context().Err() != nil {
			return response, err
		}
		if _, unreachable := errors.AsType[dialError](err); unreachable {
			e.markDown()
		} else if repeated || (out.Method != http.MethodGet && out.Method != http.MethodHead) {
			break
		} else {
			repeated = true
		}
		if !body.rewind() {
			break
		}
	}
	return nil, err
}

// mirror sends copies of a request, once all of its body has passed.
func (x *exchange) mirror(out *http.Request, mirrors []routetable.Mirror) {
	for _, m := range mirrors {
		if rand.Float64() >= m.Share || out.Header["Upgrade"] != nil {
			continue
		}
		copied := out.Clone(context.Background())
		x.body.whenRecorded(func(body *tape) {
			select {
			case mirrorSlots <- struct{}{}:
				go x.sendCopy(copied, m.Target, body)
			default:
			}
		})
	}
}

func (x *exchange) sendCopy(copied *http.Request, to routetable.Target, body *tape) {
	defer func() { <-mirrorSlots }()
	x.router.mu.RLock()
	b := x.router.table.usable(to.Backend)
	x.router.mu.RUnlock()
	if b == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), mirrorTimeout)
	defer cancel()
	if response, err := x.deliver(copied.WithContext(ctx), b, to.Dialect, body); err == nil {
		_, _ = io.Copy(io.Discard, response.Body) // That lets the connection be used again.
		_ = response.Body.Close()
	}
}
