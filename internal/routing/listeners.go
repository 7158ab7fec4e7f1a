// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package routing

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

// BackendsOf returns the backends of a TailscaleService. The backend of a passthrough has no port.
func BackendsOf(spec *haingressv1alpha1.TailscaleServiceSpec) []Backend {
	var backends []Backend
	if spec.Passthrough != nil {
		backends = append(backends, Backend{Service: spec.Passthrough.Service})
	}
	for _, listener := range spec.Listeners {
		for _, route := range RoutesOf(listener) {
			backends = append(backends, route.Backend)
		}
	}
	return backends
}

// BackendServices returns the names of the Services that a TailscaleService sends traffic to.
func BackendServices(spec *haingressv1alpha1.TailscaleServiceSpec) []string {
	var services []string
	for _, backend := range BackendsOf(spec) {
		services = append(services, backend.Service)
	}
	slices.Sort(services)
	return slices.Compact(services)
}

// RoutesOf returns a listener's routes. A listener with only a backend has one route, for the path /.
func RoutesOf(listener haingressv1alpha1.Listener) []Route {
	var routes []Route
	for _, route := range listener.Routes {
		routes = append(routes, Route{
			Path: cmp.Or(route.Path, "/"), Exact: route.PathType == haingressv1alpha1.PathExact, Backend: BackendOf(route.Backend),
		})
	}
	if listener.Backend != nil {
		routes = append(routes, Route{Path: "/", Backend: BackendOf(*listener.Backend)})
	}
	return routes
}

// BackendOf converts a backend of a TailscaleService.
func BackendOf(backend haingressv1alpha1.Backend) Backend {
	// A number in quotes is still a number.
	return Backend{Service: backend.Service, Port: intstr.Parse(backend.Port.String()), Protocol: backend.Protocol}
}

// Site returns how a proxy serves valid listeners under the name fqdn. uid is that of their TailscaleService.
func (b *Backends) Site(listeners []haingressv1alpha1.Listener, fqdn string, uid types.UID) proxyconfig.Site {
	var site proxyconfig.Site
	for _, listener := range listeners {
		switch port := uint16(listener.Port); {
		case listener.Router != nil:
			b.Usable++ // A Gateway answers even with no route.
			site.Listen(port, proxyconfig.Listener{TCPForward: routetable.Socket(uid, port).String(), ProxyProtocol: 2})
		case listener.RedirectToHTTPS:
			site.AddWeb(fqdn, port, false, proxyconfig.RedirectToHTTPS(fqdn))
		case IsWeb(listener):
			site.AddWeb(fqdn, port, listener.Protocol == haingressv1alpha1.ProtocolHTTPS, b.Handlers(RoutesOf(listener)))
		default:
			forward := proxyconfig.Listener{TCPForward: b.Target(BackendOf(*listener.Backend)).Address(), ProxyProtocol: listener.ProxyProtocol}
			if listener.Protocol == haingressv1alpha1.ProtocolTLS {
				forward.TerminateTLS = fqdn
			}
			site.Listen(port, forward)
		}
	}
	if NeedsTailnetCertificate(listeners) {
		return proxyconfig.IngressEntry{Site: site}.Ordering(fqdn).Site
	}
	return site
}

// UsesRouter reports whether any of listeners leads to the router.
func UsesRouter(listeners []haingressv1alpha1.Listener) bool {
	return slices.ContainsFunc(listeners, func(l haingressv1alpha1.Listener) bool { return l.Router != nil })
}

// NeedsTailnetCertificate reports whether the router is to serve the tailnet's certificate on any of listeners.
func NeedsTailnetCertificate(listeners []haingressv1alpha1.Listener) bool {
	return slices.ContainsFunc(listeners, func(l haingressv1alpha1.Listener) bool { return l.Router != nil && l.Router.TailnetCertificate })
}

// ClusterIPs returns the addresses to which a passthrough forwards. The backend counts as usable only if it has a
// ready endpoint.
func (b *Backends) ClusterIPs(service string, hasReadyEndpoint bool) []netip.Addr {
	svc := b.Services[service]
	if svc == nil {
		b.unavailable(service, ErrNoService)
		return nil
	}
	ips := Addresses(svc.Spec.ClusterIPs)
	switch {
	case len(ips) == 0:
		b.unavailable(service, errors.New("has no ClusterIP to forward packets to; use a Service that has one"))
	case !hasReadyEndpoint:
		b.unavailable(service, errors.New("has no ready endpoint; check its selector and its Pods"))
	default:
		b.Usable++
	}
	return ips
}

// IsWeb reports whether a listener routes HTTP requests, as opposed to forwarding connections.
func IsWeb(listener haingressv1alpha1.Listener) bool {
	return listener.Protocol == haingressv1alpha1.ProtocolHTTP || listener.Protocol == haingressv1alpha1.ProtocolHTTPS
}
