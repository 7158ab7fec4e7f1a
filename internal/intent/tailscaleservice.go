// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package intent

import (
	"cmp"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/names"
	"github.com/tailnet-operator/tailnet-operator/internal/routing"
)

const httpsPort = 443

// Hostname returns the hostname that a TailscaleService asks for, or "" if that is not a valid one.
func Hostname(ts *haingressv1alpha1.TailscaleService) string {
	hostname, _ := ParseHostname(cmp.Or(ts.Spec.Hostname, names.Hostname(ts.Namespace+"-"+ts.Name)))
	return hostname
}

// TailscaleService returns the spec that serves an Ingress on its group.
func (want Ingress) TailscaleService() haingressv1alpha1.TailscaleServiceSpec {
	var routes []haingressv1alpha1.Route
	for _, route := range want.Routes {
		if route.Backend == (routing.Backend{}) {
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
