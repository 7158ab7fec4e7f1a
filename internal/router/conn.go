// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"io"
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// conn is a connection that the proxy has forwarded.
type conn struct {
	net.Conn
	// socket says which port of which Gateway it is for.
	socket netip.AddrPort
	client netip.AddrPort
	// serverName is that of the TLS handshake, if there is one.
	serverName string
	// unread has been taken from Conn, and not yet passed on.
	unread []byte
	// impatient limits the time for which a write may stall.
	impatient bool
	// idle is set between the requests of an HTTP connection.
	idle   atomic.Bool
	closed func()
}

type connKey struct{}

// connOf returns the conn under what the HTTP server was handed.
func connOf(c net.Conn) *conn {
	if secure, ok := c.(*tls.Conn); ok {
		c = secure.NetConn()
	}
	return c.(*conn)
}

func (c *conn) Read(p []byte) (int, error) {
	if len(c.unread) == 0 {
		return c.Conn.Read(p)
	}
	n := copy(p, c.unread)
	if c.unread = c.unread[n:]; len(c.unread) == 0 {
		c.unread = nil
	}
	return n, nil
}

func (c *conn) Write(p []byte) (int, error) {
	if c.impatient {
		_ = c.SetWriteDeadline(time.Now().Add(stallTimeout)) // If that fails, so does the write.
	}
	return c.Conn.Write(p)
}

func (c *conn) RemoteAddr() net.Addr { return net.TCPAddrFromAddrPort(c.client) }

func (c *conn) Close() error {
	c.closed()
	return c.Conn.Close()
}

// keepUnread takes back what a reader has buffered.
func (c *conn) keepUnread(reader *bufio.Reader) {
	c.unread, _ = reader.Peek(reader.Buffered()) // It cannot fail for what is buffered.
}

// readServerName parses the start of a TLS handshake, and leaves it to be read again.
func (c *conn) readServerName() (isTLS bool) {
	var seen bytes.Buffer
	_ = tls.Server(silent{c, io.TeeReader(c, &seen)}, &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		c.serverName, isTLS = hostnameOf(hello.ServerName), true
		return nil, io.EOF
	}}).Handshake() // It is made to fail.
	c.unread = append(seen.Bytes(), c.unread...)
	return isTLS
}

// silent is a connection that sends nothing.
type silent struct {
	net.Conn
	from io.Reader
}

func (s silent) Read(p []byte) (int, error) { return s.from.Read(p) }
func (silent) Write([]byte) (int, error)    { return 0, io.ErrClosedPipe }

// connections are the open ones.
type connections struct {
	mu       sync.Mutex
	open     map[*conn]struct{}
	byCaller map[netip.Addr]int
	draining atomic.Bool
}

// admit counts a connection until it is closed, unless there are too many.
func (s *connections) admit(c *conn) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	address := c.client.Addr()
	if len(s.open) >= maxConnections || s.byCaller[address] >= maxConnectionsPerCaller {
		return false
	}
	if s.open == nil {
		s.open, s.byCaller = map[*conn]struct{}{}, map[netip.Addr]int{}
	}
	s.open[c] = struct{}{}
	s.byCaller[address]++
	c.closed = sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.open, c)
		if s.byCaller[address]--; s.byCaller[address] == 0 {
			delete(s.byCaller, address)
		}
	})
	return true
}

func (s *connections) all() []*conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.open))
}

func (s *connections) isOpen(c *conn) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, open := s.open[c]
	return open
}
