// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"bufio"
	"crypto/tls"
	"errors"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/pires/go-proxyproto"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

// acceptPause follows a failure to accept, as for lack of file descriptors.
const acceptPause = 50 * time.Millisecond

// syncSockets opens and closes sockets to match the table. Closing one leaves its connections open. It needs no lock,
// because only its own goroutine changes the table.
func (r *Router) syncSockets() (closed []string) {
	for at, socket := range r.sockets {
		if r.table.ports[at] == nil {
			_ = socket.Close()
			delete(r.sockets, at)
		}
	}
	for at, p := range r.table.ports {
		if r.sockets[at] != nil {
			continue
		}
		socket, err := r.options.Listen(at)
		if err != nil {
			r.options.Log.Error("Cannot listen", "gateway", p.gateway.name, "port", p.number, "error", err)
			closed = append(closed, p.gateway.name)
			continue
		}
		r.sockets[at] = socket
		go r.accept(socket, at)
	}
	return closed
}

func (r *Router) accept(socket net.Listener, at netip.AddrPort) {
	for {
		raw, err := socket.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			r.options.Log.Error("Cannot accept a connection", "error", err)
			time.Sleep(acceptPause)
		default:
			go r.greet(raw, at)
		}
	}
}

// greet finds out whose a connection is, and passes it on.
func (r *Router) greet(raw net.Conn, at netip.AddrPort) {
	_ = raw.SetDeadline(time.Now().Add(helloTimeout)) // If that fails, so does the read.
	reader := bufio.NewReaderSize(raw, 256)
	header, err := proxyproto.Read(reader)
	if err != nil {
		_ = raw.Close()
		return
	}
	source, _, isTCP := header.TCPAddrs()
	c := &conn{Conn: raw, socket: at}
	if isTCP {
		c.client = netip.AddrPortFrom(source.AddrPort().Addr().Unmap(), source.AddrPort().Port())
	}
	if !isTCP || !r.conns.admit(c) {
		r.observer.turnedAway.Inc()
		_ = raw.Close()
		return
	}
	c.keepUnread(reader)
	if !r.dispatch(c) {
		_ = c.Close()
	}
}

// dispatch reports whether the HTTP server has taken the connection over. Otherwise it is finished with.
func (r *Router) dispatch(c *conn) (handedOver bool) {
	r.mu.RLock()
	p := r.table.ports[c.socket]
	r.mu.RUnlock()
	if p == nil || (p.protocol.StartsWithTLS() && !c.readServerName()) {
		return false
	}
	if p.protocol == routetable.HTTP {
		return r.handover.pass(c, c)
	}
	switch l := p.listenerFor(c.serverName); {
	case l == nil:
	case l.Protocol == routetable.HTTPS:
		return r.handover.pass(c, tls.Server(c, l.tls))
	default:
		r.serveStream(c, p, l)
	}
	return false
}

// handover is the listener of the HTTP server, which gets its connections from every socket.
type handover struct {
	conns chan net.Conn
	done  chan struct{}
	once  sync.Once
}

func newHandover() *handover { return &handover{conns: make(chan net.Conn), done: make(chan struct{})} }

// pass gives the server outer, which is c or has it underneath.
func (h *handover) pass(c *conn, outer net.Conn) bool {
	c.impatient = true
	select {
	case h.conns <- outer:
		return true
	case <-h.done:
		return false
	}
}

func (h *handover) Accept() (net.Conn, error) {
	select {
	case c := <-h.conns:
		return c, nil
	case <-h.done:
		return nil, net.ErrClosed
	}
}

func (h *handover) Close() error {
	h.once.Do(func() { close(h.done) })
	return nil
}

func (h *handover) Addr() net.Addr { return &net.TCPAddr{} }
