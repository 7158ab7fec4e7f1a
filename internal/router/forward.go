// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"context"
	"errors"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"
)

// statusClientLeft is what nginx logs for a request that the client gave up.
const statusClientLeft = 499

var errRevoked = errors.New("the caller is no longer admitted")

// buffers are those through which responses are copied.
type buffers struct{ pool sync.Pool }

const bufferSize = 32 << 10

func (b *buffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[bufferSize]byte); ok {
		return buffer[:]
	}
	return make([]byte, bufferSize)
}

func (b *buffers) Put(buffer []byte) { b.pool.Put((*[bufferSize]byte)(buffer)) }

var copyBuffers buffers

// forward sends the request to its backend, and the response to the client, as both arrive.
func (x *exchange) forward() {
	rule := x.match.rule
	ctx, cancel := context.WithCancelCause(x.in.Context())
	defer cancel(nil)
	if rule.Timeouts.Request > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeout(ctx, rule.Timeouts.Request)
		defer stop()
	}
	if rule.Timeouts.Connect > 0 {
		ctx = context.WithValue(ctx, connectTimeoutKey{}, rule.Timeouts.Connect)
	}
	writer := &watchedWriter{ResponseWriter: x.writer}
	x.recheck.start(func() bool {
		current := x.router.choose(x.conn, &x.question)
		admitted := x.stillAdmitted(x.router.callers, x.router.policiesNow(x.match, current.match, x.policies, current.policies))
		writer.endIfStalled()
		if !admitted {
			cancel(errRevoked)
		}
		return admitted
	})
	defer x.recheck.stop()
	if x.in.ContentLength != 0 {
		x.body = x.newTape()
		defer x.body.stop()
	}

	x.writer.Header()["Content-Type"] = nil // Otherwise the server would guess one for a response that has none.
	proxy := httputil.ReverseProxy{
		Rewrite:        x.prepare,
		Transport:      x,
		ModifyResponse: x.modifyResponse,
		ErrorHandler:   func(_ http.ResponseWriter, _ *http.Request, err error) { x.fail(errors.Join(err, context.Cause(ctx))) },
		ErrorLog:       x.router.web.ErrorLog,
		BufferPool:     &copyBuffers,
	}
	proxy.ServeHTTP(writer, x.in.WithContext(ctx))
}

func (x *exchange) prepare(r *httputil.ProxyRequest) {
	out := r.Out
	out.URL = urlOf(x.rewritten, x.in.URL)
	// After an upgrade to h2c the client could send any request, and the router would see none of them.
	if httpguts.HeaderValuesContainsToken(out.Header["Upgrade"], "h2c") {
		out.Header.Del("Upgrade")
		out.Header.Del("Connection")
	}
	maps.DeleteFunc(out.Header, func(name string, _ []string) bool { return x.isForged(name) })
	scheme := "http"
	if x.in.TLS != nil {
		scheme = "https"
	}
	client := []string{x.conn.client.Addr().String()}
	out.Header["X-Forwarded-For"], out.Header["X-Real-Ip"] = client, client
	out.Header["X-Forwarded-Host"], out.Header["X-Forwarded-Proto"] = []string{x.in.Host}, []string{scheme}

	x.editRequest(out)
	x.caller.introduce(out.Header, x.policies[:len(x.match.policies)])
	removeIdentity(out.Trailer)
}

var (
	forwardingHeaders = []string{"x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip"}
	// pathHeaders make some frameworks serve another path than the one in the request.
	pathHeaders = []string{"X-Original-Url", "X-Rewrite-Url"}
)

// isForged reports whether a client's header could pass for something that the router vouches for.
func (x *exchange) isForged(name string) bool {
	if strings.Contains(name, "_") {
		name = http.CanonicalHeaderKey(strings.ReplaceAll(name, "_", "-"))
		if slices.Contains(forwardingHeaders, strings.ToLower(name)) {
			return true
		}
	}
	return x.stakes.guarded && slices.Contains(pathHeaders, name)
}

// urlOf returns a URL that is sent with exactly this path, and the query of the original.
func urlOf(path string, original *url.URL) *url.URL {
	u := &url.URL{Opaque: path, RawQuery: original.RawQuery, ForceQuery: original.ForceQuery}
	if strings.HasPrefix(path, "//") { // As Opaque, this would be sent as a host.
		u.Opaque, u.Path, u.RawPath = "", unescape(path, ""), escape(path)
	}
	return u
}

func (x *exchange) modifyResponse(response *http.Response) error {
	x.status = response.StatusCode
	x.editResponse(response.Header)
	if x.status != http.StatusSwitchingProtocols {
		x.decideKeepAlive(response.Header)
	}
	return nil
}

// fail answers a request that got no response. The cause goes to the log, since it has addresses in the cluster.
func (x *exchange) fail(err error) {
	x.err = err
	timeout, _ := errors.AsType[net.Error](err)
	_, unreachable := errors.AsType[dialError](err)
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case errors.Is(err, errRevoked):
		x.reply(http.StatusForbidden, "Access denied. You are no longer admitted.")
	case tooLarge:
		x.reply(http.StatusRequestEntityTooLarge, "The body of the request is larger than this route allows.")
	case x.in.Context().Err() != nil:
		x.status = statusClientLeft
		panic(http.ErrAbortHandler) // The client may only have stalled, and would take no answer for a 200.
	case errors.Is(err, errNoEndpoint):
		x.reply(http.StatusServiceUnavailable, "The backend has no ready endpoint.")
	case !unreachable && (errors.Is(err, context.DeadlineExceeded) || timeout != nil && timeout.Timeout()):
		x.reply(http.StatusGatewayTimeout, "The backend did not answer in time.")
	default:
		x.reply(http.StatusBadGateway, "The backend could not be reached, or gave no valid answer.")
	}
}
