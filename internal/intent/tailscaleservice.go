// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package intent

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/names"
)

const httpsPort = 443

// Hostname returns the hostname that a TailscaleService asks for, or "" if that is not a valid one.
func Hostname(ts *haingressv1alpha1.TailscaleService) string {
	hostname, _ := ParseHostname(cmp.Or(ts.Spec.Hostname, names.Hostname(ts.Namespace+"-"+ts.Name)))
	return hostname
}

// CheckTailscaleService returns what is wrong with the spec of a TailscaleService.
func CheckTailscaleService(ts *haingressv1alpha1.TailscaleService) Findings {
	var r reader
	spec := &ts.Spec
	r.checkName(spec.ProxyGroup, "ProxyGroup", specPath.Child("proxyGroup"))
	if _, err := ParseHostname(spec.Hostname); spec.Hostname != "" && err != nil {
		r.Errors = append(r.Errors, field.Invalid(specPath.Child("hostname"), spec.Hostname, err.Error()))
	}

	switch {
	case spec.Passthrough == nil && len(spec.Listeners) == 0:
		r.Errors = append(r.Errors, field.Required(specPath.Child("listeners"), "add a listener, or a passthrough"))
	case spec.Passthrough != nil && len(spec.Listeners) > 0:
		r.Errors = append(r.Errors, field.Forbidden(specPath.Child("passthrough"),
			"it takes every port, so it cannot be combined with listeners; remove one of the two"))
	case spec.Passthrough != nil:
		r.checkServiceName(spec.Passthrough.Service, specPath.Child("passthrough", "service"))
	}
	for i, listener := range spec.Listeners {
		path := specPath.Child("listeners").Index(i)
		r.checkListenerPort(listener, spec.Listeners, path)
		r.checkListenerAction(listener, path)
	}
	return r.Findings
}

// checkListenerPort applies the stock proxy's rule that port 443, or a TLS listener, is what orders a certificate.
func (r *reader) checkListenerPort(listener haingressv1alpha1.Listener, all []haingressv1alpha1.Listener, path *field.Path) {
	hasHTTPS := slices.ContainsFunc(all, func(l haingressv1alpha1.Listener) bool {
		return l.Port == httpsPort && l.Protocol == haingressv1alpha1.ProtocolHTTPS
	})
	hasTLS := slices.ContainsFunc(all, func(l haingressv1alpha1.Listener) bool { return l.Protocol == haingressv1alpha1.ProtocolTLS })
	switch {
	case listener.Protocol == haingressv1alpha1.ProtocolHTTPS && !hasHTTPS && !hasTLS:
		r.Errors = append(r.Errors, field.Invalid(path.Child("port"), listener.Port,
			"would never get a certificate: the proxy orders one only for HTTPS on port 443 or a TLS listener; add either, or use port 443"))
	case listener.Protocol == haingressv1alpha1.ProtocolHTTP && listener.Port == httpsPort:
		r.Errors = append(r.Errors, field.Invalid(path.Child("port"), listener.Port, "is for HTTPS; change the protocol or the port"))
	case listener.RedirectToHTTPS && !hasHTTPS:
		r.Errors = append(r.Errors, field.Invalid(path.Child("redirectToHTTPS"), true, "needs an HTTPS listener on port 443 to redirect to"))
	}
}

func (r *reader) checkListenerAction(listener haingressv1alpha1.Listener, path *field.Path) {
	forbid := func(set bool, name, why string) {
		if set {
			r.Errors = append(r.Errors, field.Forbidden(path.Child(name), why))
		}
	}
	web, routed := isWeb(listener), len(listener.Routes) > 0
	forbid(routed && !web, "routes", "only HTTP and HTTPS listeners have routes; use backend")
	forbid(routed && web && listener.Backend != nil, "backend", "cannot be combined with routes; make it the route of /")
	forbid(listener.ProxyProtocol != 0 && web, "proxyProtocol", "is for TCP and TLS listeners; HTTP backends get X-Forwarded-For")
	forbid(listener.RedirectToHTTPS && listener.Protocol != haingressv1alpha1.ProtocolHTTP, "redirectToHTTPS", "only an HTTP listener can redirect")
	forbid(listener.RedirectToHTTPS && (routed || listener.Backend != nil), "redirectToHTTPS",
		"answers every request, so it cannot be combined with routes or a backend")
	if !routed && listener.Backend == nil && !listener.RedirectToHTTPS {
		r.Errors = append(r.Errors, field.Required(path.Child("backend"), "the listener needs a backend, or for HTTP and HTTPS, routes"))
	}

	if backend := listener.Backend; backend != nil {
		r.checkBackend(*backend, path.Child("backend"))
		forbid(backend.Protocol != "" && !web, "backend.protocol", "TCP and TLS listeners forward plain TCP")
	}
	routes, earlier := routesOf(listener), routeSet{}
	for i, route := range listener.Routes {
		path := path.Child("routes").Index(i)
		if route.Path != "" && !strings.HasPrefix(route.Path, "/") {
			r.Errors = append(r.Errors, field.Invalid(path.Child("path"), route.Path, "must start with a slash"))
		}
		r.checkBackend(route.Backend, path.Child("backend"))
		r.checkRoute(routes[i], earlier, path)
	}
}

func (r *reader) checkBackend(backend haingressv1alpha1.Backend, path *field.Path) {
	r.checkServiceName(backend.Service, path.Child("service"))
	port := backendOf(backend).Port
	if (port.Type == intstr.Int && len(validation.IsValidPortNum(port.IntValue())) > 0) ||
		(port.Type == intstr.String && len(validation.IsDNS1123Label(port.StrVal)) > 0) {
		r.Errors = append(r.Errors, field.Invalid(path.Child("port"), port.String(), "must be a number from 1 to 65535, or the name of a port"))
	}
}

func (r *reader) checkServiceName(name string, path *field.Path) {
	if len(validation.IsDNS1123Label(name)) > 0 {
		r.Errors = append(r.Errors, field.Invalid(path, name, "must be the name of a Service in this namespace, not an address or a DNS name"))
	}
}

func isWeb(listener haingressv1alpha1.Listener) bool {
	return listener.Protocol == haingressv1alpha1.ProtocolHTTP || listener.Protocol == haingressv1alpha1.ProtocolHTTPS
}
