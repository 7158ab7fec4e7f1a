// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package intent

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
)

// BackendsOf returns where a TailscaleService sends traffic. That of a passthrough has no port.
func BackendsOf(spec *haingressv1alpha1.TailscaleServiceSpec) []Backend {
	var backends []Backend
	if spec.Passthrough != nil {
		backends = append(backends, Backend{Service: spec.Passthrough.Service})
	}
	for _, listener := range spec.Listeners {
		for _, route := range routesOf(listener) {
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

// routesOf returns a listener's routes. A lone backend is the route of /.
func routesOf(listener haingressv1alpha1.Listener) []Route {
	var routes []Route
	for _, route := range listener.Routes {
		routes = append(routes, Route{
			Path: cmp.Or(route.Path, "/"), Exact: route.PathType == haingressv1alpha1.PathExact, Backend: backendOf(route.Backend),
		})
	}
	if listener.Backend != nil {
		routes = append(routes, Route{Path: "/", Backend: backendOf(*listener.Backend)})
	}
	return routes
}

func backendOf(backend haingressv1alpha1.Backend) Backend {
	// A number in quotes is still a number.
	return Backend{Service: backend.Service, Port: intstr.Parse(backend.Port.String()), Protocol: backend.Protocol}
}

// Site returns how a proxy serves valid listeners under the name fqdn.
func (b *Backends) Site(listeners []haingressv1alpha1.Listener, fqdn string) proxyconfig.Site {
	var site proxyconfig.Site
	for _, listener := range listeners {
		switch port := uint16(listener.Port); {
		case listener.RedirectToHTTPS:
			site.AddWeb(fqdn, port, false, proxyconfig.RedirectToHTTPS())
		case isWeb(listener):
			site.AddWeb(fqdn, port, listener.Protocol == haingressv1alpha1.ProtocolHTTPS, b.Handlers(routesOf(listener)))
		default:
			forward := proxyconfig.Listener{TCPForward: b.Target(backendOf(*listener.Backend)).Address(), ProxyProtocol: listener.ProxyProtocol}
			if listener.Protocol == haingressv1alpha1.ProtocolTLS {
				forward.TerminateTLS = fqdn
			}
			site.Listen(port, forward)
		}
	}
	return site
}

// ClusterIPs returns the addresses to which a passthrough forwards. It counts as usable only with a ready endpoint.
func (b *Backends) ClusterIPs(service string, hasReadyEndpoint bool) []netip.Addr {
	svc := b.Services[service]
	if svc == nil {
		b.unavailable(service, errNoService)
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

// TailscaleService returns the spec that serves an Ingress on its group.
func (want Ingress) TailscaleService() haingressv1alpha1.TailscaleServiceSpec {
	var routes []haingressv1alpha1.Route
	for _, route := range want.Routes {
		if route.Backend == (Backend{}) {
			continue
		}
		pathType := haingressv1alpha1.PathPrefix
		if route.Exact {
			pathType = haingressv1alpha1.PathExact
		}
		routes = append(routes, haingressv1alpha1.Route{
			Path: route.Path, PathType: pathType, Backend: haingressv1alpha1.Backend{Service: route.Backend.Service, Port: route.Backend.Port},
		})
	}
	spec := want.spec()
	spec.Listeners = []haingressv1alpha1.Listener{{Port: httpsPort, Protocol: haingressv1alpha1.ProtocolHTTPS, Routes: routes}}
	switch http := (haingressv1alpha1.Listener{Port: 80, Protocol: haingressv1alpha1.ProtocolHTTP}); {
	case want.HTTPEndpoint:
		http.Routes = routes
		spec.Listeners = append(spec.Listeners, http)
	case want.HTTPRedirect:
		http.RedirectToHTTPS = true
		spec.Listeners = append(spec.Listeners, http)
	}
	return spec
}

// TailscaleService returns the spec that exposes the Service called name on its group.
func (want Service) TailscaleService(name string) haingressv1alpha1.TailscaleServiceSpec {
	spec := want.spec()
	spec.Passthrough = &haingressv1alpha1.Passthrough{Service: name}
	return spec
}

func (p Proxy) spec() haingressv1alpha1.TailscaleServiceSpec {
	spec := haingressv1alpha1.TailscaleServiceSpec{ProxyGroup: p.Group, Hostname: p.Hostname}
	for _, tag := range p.Tags {
		spec.Tags = append(spec.Tags, proxyv1alpha1.Tag(tag))
	}
	return spec
}
