// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"syscall"
	"time"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

// connectTimeout is short, because an endpoint that does not answer is usually a Pod that is gone.
const connectTimeout = 2 * time.Second

// backendDialer checks each address after the name is resolved. On loopback are the router's own sockets, and at
// link-local addresses the node's metadata service.
var backendDialer = net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
	if to, err := netip.ParseAddrPort(address); err != nil || !to.Addr().Unmap().IsGlobalUnicast() {
		return fmt.Errorf("%s is a loopback or link-local address, which the router does not forward to", address)
	}
	return nil
}}

// dialError is a failure to connect. Nothing has been sent then, so any request can go to another endpoint.
type dialError struct{ error }

func (e dialError) Unwrap() error { return e.error }

// connectTimeoutKey holds a rule's own time limit in the context of a request.
type connectTimeoutKey struct{}

// transports are the pools of connections that all backends without TLS share.
type transports struct {
	dial       func(ctx context.Context, network, address string) (net.Conn, error)
	http1, h2c *http.Transport
}

func newTransports(dial func(ctx context.Context, network, address string) (net.Conn, error)) transports {
	t := transports{dial: func(ctx context.Context, network, address string) (net.Conn, error) {
		limit, _ := ctx.Value(connectTimeoutKey{}).(time.Duration)
		ctx, cancel := context.WithTimeout(ctx, cmp.Or(limit, connectTimeout))
		defer cancel()
		c, err := dial(ctx, network, address)
		if err != nil {
			return nil, dialError{err}
		}
		return c, nil
	}}
	t.http1, t.h2c = t.newTransport(), t.newTransport()
	t.h2c.Protocols = &http.Protocols{}
	t.h2c.Protocols.SetUnencryptedHTTP2(true)
	return t
}

func (t transports) newTransport() *http.Transport {
	return &http.Transport{
		DialContext: t.dial, DisableCompression: true,
		MaxIdleConnsPerHost: 256, IdleConnTimeout: time.Minute,
		TLSHandshakeTimeout: helloTimeout, ExpectContinueTimeout: time.Second, MaxResponseHeaderBytes: 4 * maxHeaderBytes,
		// All requests to a Pod share one connection, which would hang them all if the Pod vanished. gRPC servers close a
		// connection that pings more often than every five minutes.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 5*time.Minute + time.Second},
	}
}

func (t transports) closeIdle() {
	t.http1.CloseIdleConnections()
	t.h2c.CloseIdleConnections()
}

// transportTo returns how to reach a backend, and the scheme of that.
func (r *Router) transportTo(b *backend, dialect routetable.Dialect, from *gateway, upgrade bool) (*http.Transport, string) {
	switch {
	case b.tls != nil || dialect == routetable.UnverifiedTLS:
	case dialect == routetable.H2C && !upgrade:
		return r.transports.h2c, "http"
	default:
		return r.transports.http1, "http"
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	transport := b.secure[from.clientCertificate]
	if transport == nil {
		transport = r.transports.newTransport()
		transport.TLSClientConfig, transport.ForceAttemptHTTP2 = r.clientConfig(b.tls, from.clientCertificate), true
		if b.secure == nil {
			b.secure = map[string]*http.Transport{}
		}
		b.secure[from.clientCertificate] = transport
	}
	return transport, "https"
}

// clientConfig returns the TLS settings for a backend. If expected is nil, any certificate will do.
func (r *Router) clientConfig(expected *routetable.BackendTLS, clientCertificate string) *tls.Config {
	config := &tls.Config{InsecureSkipVerify: true, GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		r.mu.RLock()
		defer r.mu.RUnlock()
		return cmp.Or(r.table.certificates[clientCertificate], &tls.Certificate{}), nil
	}}
	if expected == nil {
		return config
	}
	config.ServerName = expected.ServerName
	if expected.CAs != "" {
		config.RootCAs = poolOf(expected.CAs)
	}
	if len(expected.DNSNames)+len(expected.URIs) == 0 {
		config.InsecureSkipVerify = false
		return config
	}
	// crypto/tls can only look for the name that it sends.
	config.VerifyConnection = func(state tls.ConnectionState) error {
		return verifyNames(state.PeerCertificates, config.RootCAs, expected)
	}
	return config
}

func verifyNames(chain []*x509.Certificate, roots *x509.CertPool, expected *routetable.BackendTLS) error {
	leaf, options := chain[0], x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	if _, err := leaf.Verify(options); err != nil {
		return err
	}
	if slices.ContainsFunc(expected.DNSNames, func(name string) bool { return leaf.VerifyHostname(name) == nil }) ||
		slices.ContainsFunc(leaf.URIs, func(uri *url.URL) bool { return slices.Contains(expected.URIs, uri.String()) }) {
		return nil
	}
	return errors.New("the backend's certificate has none of the expected names")
}
