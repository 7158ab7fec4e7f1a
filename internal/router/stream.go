// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"time"
)

// serveStream forwards a connection of a TCP or TLS listener, and returns when it has ended.
func (r *Router) serveStream(c *conn, p *port, l *listener) {
	v := visit{began: time.Now(), conn: c, gateway: p.gateway, host: c.serverName, protocol: string(l.Protocol), status: http.StatusNotFound}
	defer r.observer.record(&v)
	find := func() (m *match, b *backend, policies []*policy) {
		r.mu.RLock()
		defer r.mu.RUnlock()
		if m = r.table.find(l.ID, &question{host: c.serverName}); m != nil {
			_, b = r.table.pick(m.rule)
			policies = r.table.resolve(m.policies)
		}
		return m, b, policies
	}
	m, b, policies := find()
	if m == nil {
		return
	}
	v.route = m.route
	if !v.admit(r.callers, policies) {
		v.status = http.StatusForbidden
		return
	}
	if v.status = http.StatusInternalServerError; b == nil {
		return
	}

	var client net.Conn = c
	v.status = http.StatusBadGateway
	if l.tls != nil {
		secure := tls.Server(c, l.tls)
		if v.err = secure.Handshake(); v.err != nil {
			v.status = http.StatusBadRequest
			return
		}
		client = secure
	}
	server, err := r.dialStream(b, p.gateway, l.tls != nil)
	if v.err = err; err != nil {
		return
	}
	defer server.Close()
	v.status = http.StatusOK
	_ = c.SetDeadline(time.Time{}) // If that fails, so does the copy.

	var again recheck
	again.start(func() bool {
		if current, _, after := find(); v.stillAdmitted(r.callers, r.policiesNow(m, current, policies, after)) {
			return true
		}
		_, _ = c.Close(), server.Close()
		return false
	})
	defer again.stop()
	// The proxy ends a connection when either side stops sending, so there is no half-close to pass on.
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
	_ = client.Close()
}

// dialStream connects to an endpoint of a backend. What the router has decrypted it encrypts again, if the backend asks for that.
func (r *Router) dialStream(b *backend, from *gateway, decrypted bool) (server net.Conn, err error) {
	err = errNoEndpoint
	for e := range b.candidates() {
		if server, err = r.transports.dial(context.Background(), "tcp", e.address); err == nil {
			break
		}
		e.markDown()
	}
	if err != nil || !decrypted || b.tls == nil {
		return server, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), helloTimeout)
	defer cancel()
	secure := tls.Client(server, r.clientConfig(b.tls, from.clientCertificate))
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = server.Close()
		return nil, err
	}
	return secure, nil
}
