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

	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
)

// maxRoutes is how many routes an Ingress may have. The schema of a TailscaleService's listener has the same limit.
const maxRoutes = 2048

// Route sends a path to a backend.
type Route struct {
	Path    string
	Exact   bool
	Backend Backend
}

// routes translates an Ingress's rules. The default backend comes first, so that a rule for "/" replaces it.
func (r *reader) routes(ing *networkingv1.Ingress, site site) []Route {
	var routes []Route
	if backend := ing.Spec.DefaultBackend; backend != nil {
		routes = append(routes, Route{Path: "/", Backend: r.backend(*backend, specPath.Child("defaultBackend"))})
	}
	earlier := routeSet{}

	for i, rule := range ing.Spec.Rules {
		rulePath := specPath.Child("rules").Index(i)
		if !site.serves(rule.Host) {
			r.warn(rulePath.Child("host"), "%q is not served: an Ingress has one name, here %q", rule.Host, site.hostname)
			continue
		}
		if rule.HTTP == nil {
			continue
		}
		for j, entry := range rule.HTTP.Paths {
			path := rulePath.Child("http", "paths").Index(j)
			route := Route{
				Path:    cmp.Or(entry.Path, "/"),
				Exact:   ptr.Deref(entry.PathType, "") == networkingv1.PathTypeExact,
				Backend: r.backend(entry.Backend, path.Child("backend")),
			}
			r.checkRoute(route, earlier, path)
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

// routeSet has the backend of each path and match that has been routed.
type routeSet map[Route]Backend

// checkRoute warns about what the proxy cannot do as written, and adds route to earlier.
func (r *reader) checkRoute(route Route, earlier routeSet, path *field.Path) {
	if route.Exact && !proxyconfig.CanBeExact(route.Path) {
		r.warn(path.Child("pathType"),
			"%q ends in a slash, so it cannot be Exact: it acts as a Prefix, and gives way to a Prefix route for the same path",
			route.Path)
	}
	match := Route{Path: proxyconfig.CleanPath(route.Path), Exact: route.Exact}
	if backend, routed := earlier[match]; routed && backend != route.Backend {
		r.warn(path.Child("path"), "%q is routed more than once, and the last route wins", route.Path)
	}
	earlier[match] = route.Backend
}

func (r *reader) backend(backend networkingv1.IngressBackend, path *field.Path) Backend {
	if backend.Service == nil {
		outcome := "answers 502"
		if r.value(KeyProxyGroup) != "" {
			outcome = "is left out"
		}
		r.warn(path.Child("resource"), "only a Service can be a backend, so this path %s", outcome)
		return Backend{}
	}
	port := intstr.FromInt32(backend.Service.Port.Number)
	if name := backend.Service.Port.Name; name != "" {
		port = intstr.FromString(name)
	}
	return Backend{Service: backend.Service.Name, Port: port}
}
