// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package intent

import (
	"cmp"
	"fmt"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/tailnet-operator/tailnet-operator/internal/routing"
)

// maxRoutes is how many routes an Ingress may have. The schema of a TailscaleService's listener has the same limit.
const maxRoutes = 2048

// routes translates an Ingress's rules. The default backend comes first, so that a rule for "/" replaces it.
func (r *reader) routes(ing *networkingv1.Ingress, site site) []routing.Route {
	var routes []routing.Route
	if backend := ing.Spec.DefaultBackend; backend != nil {
		routes = append(routes, routing.Route{Path: "/", Backend: r.backend(*backend, specPath.Child("defaultBackend"))})
	}
	earlier := RouteSet{}

	for i, rule := range ing.Spec.Rules {
		rulePath := specPath.Child("rules").Index(i)
		if !site.serves(rule.Host) {
			r.Warn(rulePath.Child("host"), "%q is not served: an Ingress has one name, here %q", rule.Host, site.hostname)
			continue
		}
		if rule.HTTP == nil {
			continue
		}
		for j, entry := range rule.HTTP.Paths {
			path := rulePath.Child("http", "paths").Index(j)
			route := routing.Route{
				Path:    cmp.Or(entry.Path, "/"),
				Exact:   ptr.Deref(entry.PathType, "") == networkingv1.PathTypeExact,
				Backend: r.backend(entry.Backend, path.Child("backend")),
			}
			r.CheckRoute(route, earlier, path)
			routes = append(routes, route)
		}
	}
	if len(routes) == 0 {
		r.Errors = append(r.Errors, field.Required(specPath.Child("rules"),
			"nothing is routed; add a defaultBackend, or a rule with paths for "+site.hostname))
	}
	if len(routes) > maxRoutes {
		r.Errors = append(r.Errors, field.Forbidden(specPath.Child("rules"),
			fmt.Sprintf("an Ingress has at most %d routes, and this one has %d; move some to another Ingress", maxRoutes, len(routes))))
		return nil
	}
	return routes
}

func (r *reader) backend(backend networkingv1.IngressBackend, path *field.Path) routing.Backend {
	if backend.Service == nil {
		outcome := "answers 502"
		if r.value(KeyProxyGroup) != "" {
			outcome = "is left out"
		}
		r.Warn(path.Child("resource"), "only a Service can be a backend, so this path %s", outcome)
		return routing.Backend{}
	}
	port := intstr.FromInt32(backend.Service.Port.Number)
	if name := backend.Service.Port.Name; name != "" {
		port = intstr.FromString(name)
	}
	return routing.Backend{Service: backend.Service.Name, Port: port}
}
