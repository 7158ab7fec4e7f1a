// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package validation

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	k8svalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/routing"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

const httpsPort = 443

// CheckTailscaleService returns what is wrong with the spec of a TailscaleService.
func CheckTailscaleService(ts *haingressv1alpha1.TailscaleService) intent.Findings {
	var c checker
	spec := &ts.Spec
	c.CheckName(spec.ProxyGroup, "ProxyGroup", specPath.Child("proxyGroup"))
	c.CheckTags(spec.Tags, specPath.Child("tags"))
	if _, err := intent.ParseHostname(spec.Hostname); spec.Hostname != "" && err != nil {
		c.Errors = append(c.Errors, field.Invalid(specPath.Child("hostname"), spec.Hostname, err.Error()))
	}
	c.CheckServiceHostname(spec.Hostname, specPath.Child("hostname"))
	if _, err := intent.ParseServiceAddress(spec.Address); spec.Address != "" && err != nil {
		c.Errors = append(c.Errors, field.Invalid(specPath.Child("address"), spec.Address, err.Error()))
	}

	switch {
	case spec.Passthrough == nil && len(spec.Listeners) == 0:
		c.Errors = append(c.Errors, field.Required(specPath.Child("listeners"), "add a listener, or a passthrough"))
	case spec.Passthrough != nil && len(spec.Listeners) > 0:
		c.Errors = append(c.Errors, field.Forbidden(specPath.Child("passthrough"),
			"it takes every port, so it cannot be combined with listeners; remove one of the two"))
	case spec.Passthrough != nil:
		c.checkServiceName(spec.Passthrough.Service, specPath.Child("passthrough", "service"))
	}
	for i, listener := range spec.Listeners {
		path := specPath.Child("listeners").Index(i)
		if listener.Router != nil {
			c.checkRouterListener(ts, listener, path)
			continue
		}
		c.checkListenerPort(listener, spec.Listeners, path)
		c.checkListenerAction(listener, path)
	}
	return c.Findings
}

func (c *checker) checkRouterListener(ts *haingressv1alpha1.TailscaleService, listener haingressv1alpha1.Listener, path *field.Path) {
	switch {
	case workload.ParentOf(ts).Kind != "Gateway":
		c.Errors = append(c.Errors, field.Forbidden(path.Child("router"), "only the operator sets it; create a Gateway in place of this object"))
	case listener.Protocol != haingressv1alpha1.ProtocolTCP || len(listener.Routes) > 0 || listener.Backend != nil || listener.RedirectToHTTPS || listener.ProxyProtocol != 0:
		c.Errors = append(c.Errors, field.Forbidden(path.Child("router"), "needs the protocol TCP, and no other setting"))
	}
}

// checkListenerPort applies the stock proxy's rule that it orders a certificate only for port 443 or a TLS listener.
func (c *checker) checkListenerPort(listener haingressv1alpha1.Listener, all []haingressv1alpha1.Listener, path *field.Path) {
	hasHTTPS := slices.ContainsFunc(all, func(l haingressv1alpha1.Listener) bool {
		return l.Port == httpsPort && l.Protocol == haingressv1alpha1.ProtocolHTTPS
	})
	hasTLS := slices.ContainsFunc(all, func(l haingressv1alpha1.Listener) bool { return l.Protocol == haingressv1alpha1.ProtocolTLS })
	switch {
	case listener.Protocol == haingressv1alpha1.ProtocolHTTPS && !hasHTTPS && !hasTLS:
		c.Errors = append(c.Errors, field.Invalid(path.Child("port"), listener.Port,
			"would never get a certificate: the proxy orders one only for HTTPS on port 443 or a TLS listener; add either, or use port 443"))
	case listener.Protocol == haingressv1alpha1.ProtocolHTTP && listener.Port == httpsPort:
		c.Errors = append(c.Errors, field.Invalid(path.Child("port"), listener.Port, "is for HTTPS; change the protocol or the port"))
	case listener.RedirectToHTTPS && !hasHTTPS:
		c.Errors = append(c.Errors, field.Invalid(path.Child("redirectToHTTPS"), true, "needs an HTTPS listener on port 443 to redirect to"))
	}
}

func (c *checker) checkListenerAction(listener haingressv1alpha1.Listener, path *field.Path) {
	forbid := func(set bool, name, why string) {
		if set {
			c.Errors = append(c.Errors, field.Forbidden(path.Child(name), why))
		}
	}
	web, routed := routing.IsWeb(listener), len(listener.Routes) > 0
	forbid(routed && !web, "routes", "only HTTP and HTTPS listeners have routes; use backend")
	forbid(routed && web && listener.Backend != nil, "backend", "cannot be combined with routes; make it the route of /")
	forbid(listener.ProxyProtocol != 0 && web, "proxyProtocol", "is for TCP and TLS listeners; HTTP backends get X-Forwarded-For")
	forbid(listener.RedirectToHTTPS && listener.Protocol != haingressv1alpha1.ProtocolHTTP, "redirectToHTTPS", "only an HTTP listener can redirect")
	forbid(listener.RedirectToHTTPS && (routed || listener.Backend != nil), "redirectToHTTPS",
		"answers every request, so it cannot be combined with routes or a backend")
	if !routed && listener.Backend == nil && !listener.RedirectToHTTPS {
		c.Errors = append(c.Errors, field.Required(path.Child("backend"), "the listener needs a backend, or for HTTP and HTTPS, routes"))
	}

	if backend := listener.Backend; backend != nil {
		c.checkBackend(*backend, path.Child("backend"))
		forbid(backend.Protocol != "" && !web, "backend.protocol", "TCP and TLS listeners forward plain TCP")
	}
	routes, earlier := routing.RoutesOf(listener), intent.RouteSet{}
	for i, route := range listener.Routes {
		path := path.Child("routes").Index(i)
		if route.Path != "" && !strings.HasPrefix(route.Path, "/") {
			c.Errors = append(c.Errors, field.Invalid(path.Child("path"), route.Path, "must start with a slash"))
		}
		c.checkBackend(route.Backend, path.Child("backend"))
		c.CheckRoute(routes[i], earlier, path)
	}
}

func (c *checker) checkBackend(backend haingressv1alpha1.Backend, path *field.Path) {
	c.checkServiceName(backend.Service, path.Child("service"))
	port := routing.BackendOf(backend).Port
	if (port.Type == intstr.Int && len(k8svalidation.IsValidPortNum(port.IntValue())) > 0) ||
		(port.Type == intstr.String && len(k8svalidation.IsDNS1123Label(port.StrVal)) > 0) {
		c.Errors = append(c.Errors, field.Invalid(path.Child("port"), port.String(), "must be a number from 1 to 65535, or the name of a port"))
	}
}

func (c *checker) checkServiceName(name string, path *field.Path) {
	if len(k8svalidation.IsDNS1123Label(name)) > 0 {
		c.Errors = append(c.Errors, field.Invalid(path, name, "must be the name of a Service in this namespace, not an address or a DNS name"))
	}
}
