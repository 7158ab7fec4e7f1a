// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package routetable is the contract between the operator and the router: what a router serves, how that is stored, and
// what a router reports. It knows nothing of Gateway API, and does no I/O.
package routetable

import (
	"net/netip"
	"time"
)

// Entry is one thing in a table. Exactly one of its pointers is set. Entries refer to each other by Name.
type Entry struct {
	// Name is "Kind/namespace/name" of the object that the entry stands for. A backend's also has ":port".
	Name        string       `json:"name"`
	Gateway     *Gateway     `json:"gateway,omitempty"`
	Certificate *Certificate `json:"certificate,omitempty"`
	Route       *Route       `json:"route,omitempty"`
	Backend     *Backend     `json:"backend,omitempty"`
	Policy      *Policy      `json:"policy,omitempty"`
}

// Gateway is the ports of one Tailscale Service.
type Gateway struct {
	// Service is the name of the Tailscale Service, for which the proxy is asked who a caller is.
	Service string `json:"service"`
	Ports   []Port `json:"ports"`
	// ClientCertificate is shown to backends that are reached over TLS.
	ClientCertificate string `json:"clientCertificate,omitempty"`
}

// Port is a port of a Gateway.
type Port struct {
	Number uint16 `json:"number"`
	// Socket is where the proxy forwards the port's connections to.
	Socket    netip.AddrPort `json:"socket"`
	Listeners []Listener     `json:"listeners"`
	// ClientCAs, in PEM, make the HTTPS listeners ask for a client certificate. It is required unless ClientsOptional is set.
	ClientCAs       string `json:"clientCAs,omitempty"`
	ClientsOptional bool   `json:"clientsOptional,omitempty"`
}

// Protocol is what a listener speaks.
type Protocol string

// The protocols of a listener. Those that start with a TLS handshake can share a port.
const (
	HTTP        Protocol = "HTTP"
	HTTPS       Protocol = "HTTPS"
	TLS         Protocol = "TLS"
	Passthrough Protocol = "Passthrough"
	TCP         Protocol = "TCP"
)

// StartsWithTLS reports whether a client begins with a TLS handshake.
func (p Protocol) StartsWithTLS() bool { return p == HTTPS || p == TLS || p == Passthrough }

// Listener takes the traffic of a port for one hostname.
type Listener struct {
	// ID is unique in the table.
	ID       string   `json:"id"`
	Protocol Protocol `json:"protocol"`
	// Hostname may start with "*.". If it is empty, the listener takes what no other does.
	Hostname     string   `json:"hostname,omitempty"`
	Certificates []string `json:"certificates,omitempty"`
}

// Certificate is a chain and its key, in PEM.
type Certificate struct {
	Chain string `json:"chain"`
	Key   string `json:"key"`
}

// Route is the rules of one object.
type Route struct {
	// Created, in Unix seconds, and then the name decide between rules that match equally well.
	Created int64  `json:"created"`
	Sites   []Site `json:"sites"`
}

// Site is rules, and where they apply.
type Site struct {
	Attachments []Attachment `json:"attachments"`
	Rules       []Rule       `json:"rules"`
	// OneLabel limits the * of a hostname to one label, as an Ingress does.
	OneLabel bool `json:"oneLabel,omitempty"`
	// Certificate is served for the hostnames, in place of the listeners' own.
	Certificate string `json:"certificate,omitempty"`
}

// Attachment puts a Site on a listener.
type Attachment struct {
	Listener string `json:"listener"`
	// Hostnames may start with "*.". An empty one matches any host.
	Hostnames []string `json:"hostnames"`
	// Policies are those of the listener and its Gateway.
	Policies []PolicyRef `json:"policies,omitempty"`
}

// Rule says what becomes of some requests. That of a TCP or TLS route has only policies and targets.
type Rule struct {
	// Matches are alternatives. A rule with none matches everything.
	Matches  []Match     `json:"matches,omitempty"`
	Policies []PolicyRef `json:"policies,omitempty"`
	Filters  Filters     `json:"filters,omitzero"`
	// Targets share the requests. With none, and no redirect, the answer is 500.
	Targets  []Target `json:"targets,omitempty"`
	Timeouts Timeouts `json:"timeouts,omitzero"`
	Retry    Retry    `json:"retry,omitzero"`
	// MaxBody is the size limit of a request's body, in bytes. Zero means none.
	MaxBody int64 `json:"maxBody,omitempty"`
	// RequireHTTPS redirects a request that came without TLS.
	RequireHTTPS bool `json:"requireHTTPS,omitempty"`
}

// PathKind says how a path is compared.
type PathKind string

// The kinds of path. The zero value is a prefix of whole segments.
const (
	PathPrefix PathKind = ""
	PathExact  PathKind = "exact"
	// PathRegexp has to match the whole path.
	PathRegexp PathKind = "regexp"
)

// Match is conditions that all have to hold.
type Match struct {
	Path     string   `json:"path,omitempty"`
	PathKind PathKind `json:"pathKind,omitempty"`
	Method   string   `json:"method,omitempty"`
	Headers  []Field  `json:"headers,omitempty"`
	Query    []Field  `json:"query,omitempty"`
}

// Field is a condition on a header or a query parameter.
type Field struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Regexp makes Value a regular expression, which has to match the whole value.
	Regexp bool `json:"regexp,omitempty"`
}

// Timeouts limit the time of a request. Zero means no limit.
type Timeouts struct {
	// Request is for all attempts together, and Attempt for each, until the end of the response.
	Request time.Duration `json:"request,omitempty"`
	Attempt time.Duration `json:"attempt,omitempty"`
	// Connect replaces the router's own limit for connecting to an endpoint.
	Connect time.Duration `json:"connect,omitempty"`
	// Answer runs from the end of the request to the start of the response.
	Answer time.Duration `json:"answer,omitempty"`
}

// Retry repeats a request that fails, or that gets one of Codes.
type Retry struct {
	Attempts int           `json:"attempts,omitempty"`
	Codes    []int         `json:"codes,omitempty"`
	Backoff  time.Duration `json:"backoff,omitempty"`
}

// Dialect is what is spoken to a backend.
type Dialect string

// The dialects. A backend with a TLS of its own is always reached over TLS.
const (
	HTTP1 Dialect = ""
	H2C   Dialect = "h2c"
	// UnverifiedTLS offers HTTP/2 and HTTP/1.1, and accepts any certificate.
	UnverifiedTLS Dialect = "tls"
)

// Target is a backend's share of a rule's traffic.
type Target struct {
	// Backend is empty if the reference is invalid. That share then fails.
	Backend string  `json:"backend,omitempty"`
	Weight  int32   `json:"weight"`
	Dialect Dialect `json:"dialect,omitempty"`
	Filters Filters `json:"filters,omitzero"`
}

// Backend is a port of a Service.
type Backend struct {
	// Endpoints are "host:port".
	Endpoints []string `json:"endpoints,omitempty"`
	// Fallback is tried when no endpoint can be reached, as when they have been replaced while the operator is down.
	Fallback string      `json:"fallback,omitempty"`
	TLS      *BackendTLS `json:"tls,omitempty"`
	// Refused is set if the backend must get no traffic, because it cannot be verified as it should be.
	Refused bool `json:"refused,omitempty"`
}

// BackendTLS says how a backend proves who it is.
type BackendTLS struct {
	ServerName string `json:"serverName"`
	// CAs are in PEM. If there are none, the system's roots apply.
	CAs string `json:"cas,omitempty"`
	// If there are DNSNames or URIs, the certificate needs one of them in place of ServerName.
	DNSNames []string `json:"dnsNames,omitempty"`
	URIs     []string `json:"uris,omitempty"`
}
