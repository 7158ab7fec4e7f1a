// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxyconfig

import (
	"maps"
	"net"
	"net/netip"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"tailscale.com/kube/ingressservices"
)

// Layer3File is the file that holds an ingress group's layer 3 rules, and the key under which a proxy echoes them.
const Layer3File = ingressservices.IngressConfigKey

const (
	servicePrefix = "svc:"
	// certificatePort is the only port whose Web makes a proxy order a Tailscale Service's certificate.
	certificatePort = 443
)

// ServiceName is the name of a Tailscale Service.
type ServiceName string

// ServiceNamed returns the name of the Tailscale Service with a hostname.
func ServiceNamed(hostname string) ServiceName { return ServiceName(servicePrefix + hostname) }

// Hostname returns the first label of the Service's MagicDNS name.
func (n ServiceName) Hostname() string { return strings.TrimPrefix(string(n), servicePrefix) }

// IngressEntry is how a group serves one Tailscale Service: by listeners, or else at layer 3.
type IngressEntry struct {
	Site   Site
	Layer3 ingressservices.Config
}

// Passthrough returns an entry that forwards each of a Service's addresses to the ClusterIP of its family, if any.
func Passthrough(addresses, clusterIPs []netip.Addr) IngressEntry {
	var entry IngressEntry
	for _, address := range addresses {
		i := slices.IndexFunc(clusterIPs, func(ip netip.Addr) bool { return ip.Is4() == address.Is4() })
		if i < 0 {
			continue
		}
		mapping := &ingressservices.Mapping{TailscaleServiceIP: address, ClusterIP: clusterIPs[i]}
		if address.Is4() {
			entry.Layer3.IPv4Mapping = mapping
		} else {
			entry.Layer3.IPv6Mapping = mapping
		}
	}
	return entry
}

// IsLayer3 reports whether the entry forwards packets.
func (e IngressEntry) IsLayer3() bool { return e.Layer3 != ingressservices.Config{} }

// UsesRouter reports whether the entry forwards a port to the router, which is all that a proxy reaches on loopback.
func (e IngressEntry) UsesRouter() bool {
	for _, listener := range e.Site.TCP {
		if listener.ProxyProtocol != 0 && strings.HasPrefix(listener.TCPForward, "127.") && listener.TCPForward != (Target{}).Address() {
			return true
		}
	}
	return false
}

// IsEmpty reports whether the entry serves nothing.
func (e IngressEntry) IsEmpty() bool { return len(e.Site.TCP) == 0 && !e.IsLayer3() }

// Serves reports whether the entry answers at one of its Service's addresses.
func (e IngressEntry) Serves(address netip.Addr) bool {
	mapping := e.Layer3.IPv6Mapping
	if address.Is4() {
		mapping = e.Layer3.IPv4Mapping
	}
	return !e.IsLayer3() || (mapping != nil && mapping.TailscaleServiceIP == address)
}

// Equal reports whether two entries serve the same.
func (e IngressEntry) Equal(other IngressEntry) bool {
	return e.Site.Equal(other.Site) && reflect.DeepEqual(e.Layer3, other.Layer3)
}

// EqualButForRedirects is Equal, except that it ignores where a redirect leads.
func (e IngressEntry) EqualButForRedirects(other IngressEntry) bool {
	sameBackends := func(a, b Web) bool {
		return maps.EqualFunc(a.Handlers, b.Handlers, func(a, b Handler) bool { return a.Proxy == b.Proxy })
	}
	return maps.Equal(e.Site.TCP, other.Site.TCP) && maps.EqualFunc(e.Site.Web, other.Site.Web, sameBackends) && reflect.DeepEqual(e.Layer3, other.Layer3)
}

// SamePlainPorts reports whether e has ports that need no certificate, and other serves them as e does.
func (e IngressEntry) SamePlainPorts(other IngressEntry) bool {
	plain := func(port uint16) bool { listener, ok := e.Site.TCP[port]; return ok && !listener.NeedsCertificate() }
	for hostPort, web := range e.Site.Web {
		if _, port := hostPort.split(); plain(port) && !maps.Equal(web.Handlers, other.Site.Web[hostPort].Handlers) {
			return false
		}
	}
	ports := slices.DeleteFunc(slices.Collect(maps.Keys(e.Site.TCP)), func(port uint16) bool { return !plain(port) })
	return len(ports) > 0 && !slices.ContainsFunc(ports, func(port uint16) bool { return other.Site.TCP[port] != e.Site.TCP[port] })
}

// Certificate returns the name for which the entry makes a proxy order a certificate, or "".
func (e IngressEntry) Certificate() string {
	for hostPort := range e.Site.Web {
		if host, port := hostPort.split(); port == certificatePort {
			return host
		}
	}
	for _, listener := range e.Site.TCP {
		if listener.TerminateTLS != "" {
			return listener.TerminateTLS
		}
	}
	return ""
}

// AwaitingCertificate returns an entry that still orders e's certificate and serves its plain ports, but drops
// connections to the others: with no certificate, every handshake would open a new ACME order. They stay listed,
// because the control plane checks a host's ports against the Service's.
func (e IngressEntry) AwaitingCertificate() IngressEntry {
	waiting := e.without(func(_ uint16, l Listener) bool { return l.NeedsCertificate() })
	for port, listener := range e.Site.TCP {
		if listener.NeedsCertificate() {
			waiting.Site.Listen(port, Listener{TCPForward: Target{}.Address()})
		}
	}
	return waiting.Ordering(e.Certificate())
}

// without returns a copy of e that lacks some ports.
func (e IngressEntry) without(drop func(uint16, Listener) bool) IngressEntry {
	kept := Site{TCP: maps.Clone(e.Site.TCP), Web: map[HostPort]Web{}}
	maps.DeleteFunc(kept.TCP, drop)
	for hostPort, web := range e.Site.Web {
		_, port := hostPort.split()
		if listener, listens := e.Site.TCP[port]; !listens || !drop(port, listener) {
			kept.Web[hostPort] = web
		}
	}
	return IngressEntry{Site: kept, Layer3: e.Layer3}
}

func (h HostPort) split() (string, uint16) {
	host, digits, _ := net.SplitHostPort(string(h))
	port, _ := strconv.ParseUint(digits, 10, 16)
	return host, uint16(port)
}

// Routes counts what the entry serves as its user would: each path once, on however many ports, each port that forwards
// connections, and a passthrough. A redirect does not count.
func (e IngressEntry) Routes() int {
	if e.IsLayer3() {
		return 1
	}
	paths, forwards := map[string]bool{}, 0
	for _, web := range e.Site.Web {
		for mount, handler := range web.Handlers {
			if handler.Proxy != "" {
				paths[CleanPath(mount)] = true
			}
		}
	}
	for _, listener := range e.Site.TCP {
		if listener.TCPForward != "" {
			forwards++
		}
	}
	return len(paths) + forwards
}

// Size returns the bytes that the entry takes in a replica's state Secret, which echoes both it and its name in
// the list of advertised Services.
func (e IngressEntry) Size(name ServiceName) int {
	const punctuation = 16
	if e.IsLayer3() {
		return 2*len(name) + punctuation + len(mustMarshal(e.Layer3))
	}
	return 2*len(name) + punctuation + len(mustMarshal(e.Site))
}
