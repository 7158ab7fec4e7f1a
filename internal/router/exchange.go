// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

// maxHostname is the length of the longest name in DNS.
const maxHostname = 253

// exchange is one HTTP request, and its response.
type exchange struct {
	visit
	router *Router
	writer http.ResponseWriter
	in     *http.Request

	question question
	choice
	// body is nil if the request has none.
	body    *tape
	recheck recheck
}

// choice is what the table says about a request.
type choice struct {
	port *port
	// refusal is the status to answer with if match is nil.
	refusal int
	match   *match
	stakes  stakes
	// policies all have to admit the caller. Those of match come first.
	policies []*policy
	// rewritten is the path to ask the backend for.
	rewritten string
	// target is nil if the rule has none, and backend is nil if the target cannot be used.
	target  *routetable.Target
	backend *backend
}

func (r *Router) serveHTTP(w http.ResponseWriter, in *http.Request) {
	x := &exchange{router: r, writer: w, in: in}
	x.began, x.conn = time.Now(), in.Context().Value(connKey{}).(*conn)
	x.method, x.host, x.path, x.protocol = in.Method, hostnameOf(in.Host), rawPath(in), in.Proto
	removeIdentity(in.Header) // A rule that matches on one of these must not believe the client.
	delete(in.Header, "Host") // Over HTTP/2 a client can send one that differs from the host that is matched.
	x.question = question{host: x.host, path: canonical(x.path), spelt: x.path, request: in}
	x.choice = r.choose(x.conn, &x.question)
	if x.port == nil {
		w.Header().Set("Connection", "close")
		x.reply(http.StatusMisdirectedRequest, "This port is no longer served.")
		return
	}
	x.gateway = x.port.gateway
	defer r.observer.record(&x.visit)
	defer x.abandonBody()
	x.serve()
}

func (r *Router) choose(c *conn, q *question) choice {
	r.mu.RLock()
	defer r.mu.RUnlock()
	found := choice{port: r.table.ports[c.socket], refusal: http.StatusNotFound}
	if len(q.host) > maxHostname || !strings.HasPrefix(q.path, "/") || strings.Contains(q.request.RequestURI, " ") {
		found.refusal = http.StatusBadRequest
		return found
	}
	l := found.port.listenerFor(q.host)
	if l == nil {
		return found
	}
	if !found.port.suits(l, c, q.request) {
		found.refusal = http.StatusMisdirectedRequest
		return found
	}
	if found.match = r.table.find(l.ID, q); found.match == nil {
		return found
	}
	found.target, found.backend = r.table.pick(found.match.rule)
	found.stakes = r.table.stakesOf(l.ID, q, found.match)
	var fixed string
	if found.rewritten, fixed = found.rewrite(q); found.rewritten != q.spelt && found.stakes.guarded && found.target != nil {
		found.stakes.weighRewrite(&r.table, l.ID, *q, found.target.Backend, found.rewritten, fixed)
	}
	found.policies = r.table.resolve(found.match.policies, found.stakes.policies)
	return found
}

// suits reports whether a connection was made as a listener demands. A client may reuse one for another host, and the
// listener may have changed since.
func (p *port) suits(l *listener, c *conn, request *http.Request) bool {
	if request.TLS == nil {
		return l.Protocol == routetable.HTTP
	}
	return l.Protocol == routetable.HTTPS && l == p.listenerFor(c.serverName) && (!p.verifiesClients || len(request.TLS.VerifiedChains) > 0)
}

var refusals = map[int]string{
	http.StatusBadRequest:         "The request has no valid host and path.",
	http.StatusNotFound:           "No route matches this request.",
	http.StatusMisdirectedRequest: "This connection was not made for this host. Open another.",
}

const ambiguousPath = "The path has dot segments, control characters or layers of encoding that a backend could read in more than one way."

func (x *exchange) serve() {
	if x.match == nil {
		x.caller = x.router.callers.identify(x.conn.client.Addr(), x.gateway.service)
		x.reply(x.refusal, refusals[x.refusal])
		return
	}
	x.route = x.match.route
	rule := x.match.rule
	switch admitted := x.admit(x.router.callers, x.policies); {
	case !admitted:
		x.reply(http.StatusForbidden, fmt.Sprintf("Access denied. You are %s. %s does not admit you.", x.caller, describe(x.refusedBy)))
	case x.stakes.ambiguous:
		x.decision = decisionAmbiguous
		x.reply(http.StatusBadRequest, ambiguousPath)
	case rule.RequireHTTPS && x.in.TLS == nil:
		x.redirect(&routetable.Redirect{Code: http.StatusPermanentRedirect, Scheme: "https"})
	case x.answeredBy(&rule.Filters), x.target != nil && x.answeredBy(&x.target.Filters):
	case x.backend == nil:
		x.reply(http.StatusInternalServerError, "The route has no valid backend. Its status says why.")
	case rule.MaxBody > 0 && x.in.ContentLength > rule.MaxBody:
		x.fail(&http.MaxBytesError{Limit: rule.MaxBody})
	default:
		x.forward()
	}
}

// describe turns "Kind/namespace/name" into `Kind "namespace/name"`.
func describe(name string) string {
	kind, key, _ := strings.Cut(name, "/")
	return fmt.Sprintf("%s %q", kind, key)
}

// answeredBy reports whether a filter has answered the request, so that no backend gets it.
func (x *exchange) answeredBy(filters *routetable.Filters) bool {
	switch {
	case filters.CORS != nil && isPreflight(x.in):
		answerPreflight(filters.CORS, x.in.Header, x.writer.Header())
		x.begin(http.StatusNoContent)
	case filters.Redirect != nil:
		x.redirect(filters.Redirect)
	default:
		return false
	}
	return true
}

func (x *exchange) redirect(to *routetable.Redirect) {
	header := x.writer.Header()
	header.Set("Location", x.location(to))
	x.editResponse(header)
	x.begin(to.Code)
}

// begin sends the headers of one of the router's own responses.
func (x *exchange) begin(status int) {
	x.decideKeepAlive(x.writer.Header())
	x.status = cmp.Or(x.status, status)
	x.writer.WriteHeader(status)
}

// decideKeepAlive ends the connection after the response if the router is draining. It also does so if a request of HTTP/1 has
// a body that is not read to its end, since the rest could pass for another request.
func (x *exchange) decideKeepAlive(header http.Header) {
	if x.router.conns.draining.Load() || x.isBodyUnread() {
		header.Set("Connection", "close")
	}
}

func (x *exchange) isBodyUnread() bool {
	return x.in.ProtoMajor == 1 && x.in.ContentLength != 0 && !x.body.hasEnded()
}

// abandonBody bounds the time for which the server goes on reading a body after the response.
func (x *exchange) abandonBody() {
	if x.isBodyUnread() {
		_ = http.NewResponseController(x.writer).SetReadDeadline(time.Now().Add(time.Second)) // If that fails, so does the read.
	}
}

// The codes of gRPC for the router's own answers. Any other is grpcUnavailable.
var grpcCodes = map[int]int{
	http.StatusBadRequest: 3, http.StatusGatewayTimeout: 4, http.StatusForbidden: 7, http.StatusRequestEntityTooLarge: 8, http.StatusNotFound: 12,
}

const grpcUnavailable = 14

// reply answers with a message for the person who made the request.
func (x *exchange) reply(status int, message string) {
	header := x.writer.Header()
	x.status = status
	if x.in.ProtoMajor == 2 && strings.HasPrefix(x.in.Header.Get("Content-Type"), "application/grpc") {
		header.Set("Content-Type", "application/grpc")
		header.Set("Grpc-Status", strconv.Itoa(cmp.Or(grpcCodes[status], grpcUnavailable)))
		header.Set("Grpc-Message", url.PathEscape(message))
		x.begin(http.StatusOK)
		return
	}
	header.Set("Content-Type", "text/plain; charset=utf-8")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	x.begin(status)
	_, _ = io.WriteString(x.writer, message+"\n") // The client may have left.
}
