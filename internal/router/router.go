// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package router serves the traffic of Gateways. It runs beside the stock proxy, which forwards each connection to it with
// the caller's address. It knows the route table, and nothing of Gateway API.
package router

import (
	"context"
	"crypto/tls"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

// The limits on what clients may take. docs/gateway.md lists them.
const (
	maxHeaderBytes = 64 << 10
	// helloTimeout is for the PROXY header, the TLS handshake, and the headers of a request, each.
	helloTimeout = 10 * time.Second
	// stallTimeout ends a request whose client neither sends its body nor reads the response.
	stallTimeout = time.Minute
	idleTimeout  = 2 * time.Minute

	maxConnections, maxConnectionsPerCaller = 16384, 2048
)

// Options configures a Router.
type Options struct {
	// Directory says who a caller is.
	Directory Directory
	// AccessLog gets a line for each request, unless it is nil.
	AccessLog io.Writer
	Metrics   prometheus.Registerer
	Log       *slog.Logger
	// Dial connects to backends. It defaults to a dialer that refuses loopback and link-local addresses.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Listen opens a socket. It defaults to TCP.
	Listen func(netip.AddrPort) (net.Listener, error)
}

// Router serves a table. Its methods are safe for concurrent use, except that only one goroutine may call Load.
type Router struct {
	options    Options
	callers    *callers
	transports transports
	observer   *observer
	conns      connections
	web        *http.Server
	handover   *handover
	// These belong to the goroutine that calls Load. unloaded has the entries whose latest version could not be loaded.
	sockets  map[netip.AddrPort]net.Listener
	unloaded map[string]bool

	// mu lets a request see the table either before or after a change. A change touches only its own entries, so it
	// costs the same in a table of any size.
	mu    sync.RWMutex
	table table
}

// New returns a Router with an empty table.
func New(options Options) *Router {
	if options.Dial == nil {
		options.Dial = backendDialer.DialContext
	}
	if options.Listen == nil {
		options.Listen = func(at netip.AddrPort) (net.Listener, error) { return net.Listen("tcp", at.String()) }
	}
	r := &Router{
		options: options, callers: newCallers(options.Directory), transports: newTransports(options.Dial),
		observer: newObserver(options.Metrics, options.AccessLog), handover: newHandover(),
		sockets: map[netip.AddrPort]net.Listener{}, unloaded: map[string]bool{}, table: newTable(),
	}
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(true)
	protocols.SetUnencryptedHTTP2(true)
	r.web = &http.Server{
		Handler: http.HandlerFunc(r.serveHTTP), Protocols: &protocols,
		MaxHeaderBytes: maxHeaderBytes, ReadHeaderTimeout: helloTimeout, IdleTimeout: idleTimeout,
		DisableGeneralOptionsHandler: true,
		// Clients cause these errors, such as failed handshakes, and could fill the log with them.
		ErrorLog: slog.NewLogLogger(options.Log.Handler(), slog.LevelDebug),
		ConnContext: func(ctx context.Context, c net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, connOf(c))
		},
		ConnState: func(c net.Conn, state http.ConnState) { connOf(c).idle.Store(state == http.StateIdle) },
	}
	go func() { _ = r.web.Serve(r.handover) }() // It ends only with Close.
	return r
}

// Load applies a change to the table at one stroke. It returns the entries that are not served as they are written, such as
// a Gateway with a socket that could not be opened. Loading again, even an empty change, retries that.
func (r *Router) Load(set []routetable.Entry, removed []string) (unserved []string) {
	prepared := make([]loadable, 0, len(set))
	for _, entry := range set {
		ready, err := r.prepare(entry)
		if delete(r.unloaded, entry.Name); err != nil {
			r.unloaded[entry.Name] = true
			// The operator checks all that is checked here, so this takes a router and an operator of different releases.
			r.options.Log.Error("Cannot load an entry of the table", "entry", entry.Name, "error", err)
			continue
		}
		prepared = append(prepared, ready)
	}

	r.mu.Lock()
	for _, name := range removed {
		delete(r.unloaded, name)
		if gone := r.table.routes[name]; gone != nil {
			gone.removed.Store(true)
		}
		if r.table.remove(name) {
			r.observer.forget(name)
		}
	}
	for _, ready := range prepared {
		ready.addTo(&r.table)
	}
	r.mu.Unlock()
	return slices.AppendSeq(r.syncSockets(), maps.Keys(r.unloaded))
}

// prepare does the slow part of loading an entry, which needs no lock.
func (r *Router) prepare(entry routetable.Entry) (loadable, error) {
	switch {
	case entry.Gateway != nil:
		return r.newGateway(entry.Name, entry.Gateway), nil
	case entry.Certificate != nil:
		pair, err := tls.X509KeyPair([]byte(entry.Certificate.Chain), []byte(entry.Certificate.Key))
		return certificate{name: entry.Name, pair: &pair}, err
	case entry.Backend != nil:
		return newBackend(entry.Name, entry.Backend), nil
	case entry.Policy != nil:
		return &policy{Policy: *entry.Policy, name: entry.Name, listed: true}, nil
	case entry.Route != nil:
		return newRoute(entry.Name, entry.Route)
	}
	return nil, errUnknownEntry
}

// Close ends every connection. No Load may be running.
func (r *Router) Close() {
	for _, socket := range r.sockets {
		_ = socket.Close()
	}
	_ = r.web.Close()
	for _, c := range r.conns.all() {
		_ = c.Close()
	}
	r.transports.closeIdle()
}
