// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/netip"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

type gateway struct {
	name string
	// service is the Tailscale Service, on which callers may have been granted capabilities.
	service           string
	clientCertificate string
	ports             []*port
}

type port struct {
	gateway *gateway
	number  uint16
	socket  netip.AddrPort
	// listeners are by hostname. Their protocols are all the same, or all start with TLS.
	listeners map[string]*listener
	protocol  routetable.Protocol
	// verifiesClients is set if an HTTPS client has to show a certificate.
	verifiesClients bool
}

type listener struct {
	routetable.Listener
	// tls is nil unless the listener ends TLS.
	tls *tls.Config
}

func (r *Router) newGateway(name string, from *routetable.Gateway) *gateway {
	g := &gateway{name: name, service: from.Service, clientCertificate: from.ClientCertificate}
	for _, declared := range from.Ports {
		p := &port{
			gateway: g, number: declared.Number, socket: declared.Socket, listeners: map[string]*listener{},
			verifiesClients: declared.ClientCAs != "" && !declared.ClientsOptional,
		}
		for _, l := range declared.Listeners {
			p.protocol, p.listeners[l.Hostname] = l.Protocol, &listener{Listener: l, tls: r.serverConfig(declared, l)}
		}
		g.ports = append(g.ports, p)
	}
	return g
}

func (g *gateway) addTo(t *table) {
	t.remove(g.name)
	t.gateways[g.name] = g
	for _, p := range g.ports {
		t.ports[p.socket] = p
	}
}

// listenerFor returns the most specific listener for a host, or nil. p may be nil.
func (p *port) listenerFor(hostname string) *listener {
	if p == nil {
		return nil
	}
	for pattern := range routetable.Patterns(hostname) {
		if l := p.listeners[pattern]; l != nil {
			return l
		}
	}
	return nil
}

func (r *Router) serverConfig(p routetable.Port, l routetable.Listener) *tls.Config {
	if l.Protocol != routetable.HTTPS && l.Protocol != routetable.TLS {
		return nil
	}
	config := &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) { return r.certificateFor(l, hello) }}
	if l.Protocol == routetable.TLS {
		return config
	}
	config.NextProtos = []string{"h2", "http/1.1"}
	switch {
	case p.ClientsOptional:
		config.ClientAuth = tls.RequestClientCert
	case p.ClientCAs != "":
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, poolOf(p.ClientCAs)
	}
	return config
}

// poolOf returns a pool that trusts nobody if pem has no certificate.
func poolOf(pem string) *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM([]byte(pem))
	return pool
}

var errNoCertificate = errors.New("the listener has no certificate")

// certificateFor reads the table at each handshake, so that a renewed certificate needs no new listener. It prefers the
// certificate of a route for the host, and falls back on one that does not have the name.
func (r *Router) certificateFor(l routetable.Listener, hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	var fallback *tls.Certificate
	for _, name := range append(r.table.siteCertificates(l.ID, hostnameOf(hello.ServerName)), l.Certificates...) {
		pair := r.table.certificates[name]
		if pair != nil && hello.SupportsCertificate(pair) == nil {
			return pair, nil
		}
		if fallback == nil {
			fallback = pair
		}
	}
	if fallback == nil {
		return nil, errNoCertificate
	}
	return fallback, nil
}
