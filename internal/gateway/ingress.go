// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/nginx"
	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// gatewayOfIngress returns the Gateway that the class of an Ingress leads to, if it leads to one.
func (t *Translator) gatewayOfIngress(r *reader, ing *networkingv1.Ingress) (Key, bool) {
	name, found := intent.GatewayOf(get[*networkingv1.IngressClass](r, Key{KindIngressClass, "", intent.ClassOf(ing)}), t.settings.Options)
	return Key{KindGateway, name.Namespace, name.Name}, found
}

// mayBeOnGateway lets the many Ingresses that have nothing to do with a Gateway cost no translation.
func (t *Translator) mayBeOnGateway(key Key) bool {
	r := t.newReader()
	defer r.release()
	ing := get[*networkingv1.Ingress](r, key)
	if ing == nil {
		return false
	}
	_, found := t.gatewayOfIngress(r, ing)
	return found
}

// maxPaths bounds the time that one Ingress takes to translate.
const maxPaths = 1000

type place struct{ host, path string }

// ingressPath is a path of an Ingress, on one host.
type ingressPath struct {
	place
	pathType networkingv1.PathType
	backend  networkingv1.IngressBackend
}

// pathsOf returns the paths of an Ingress. Its default backend comes last, on each of its hosts.
func pathsOf(ing *networkingv1.Ingress) (paths []ingressPath) {
	hosts := map[string]bool{}
	for _, rule := range ing.Spec.Rules {
		hosts[rule.Host] = true
		for _, p := range ptr.Deref(rule.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths {
			paths = append(paths, ingressPath{place{rule.Host, cmp.Or(p.Path, "/")}, ptr.Deref(p.PathType, networkingv1.PathTypeImplementationSpecific), p.Backend})
		}
	}
	if len(hosts) == 0 {
		hosts[""] = true
	}
	for _, host := range slices.Sorted(maps.Keys(hosts)) {
		if ing.Spec.DefaultBackend != nil {
			paths = append(paths, ingressPath{place{host, "/"}, networkingv1.PathTypePrefix, *ing.Spec.DefaultBackend})
		}
	}
	return paths
}

// ingressSites translates an Ingress into a site for each host, and reports whether its class leads to a Gateway.
func (r *route) ingressSites(ing *networkingv1.Ingress) (sites []routetable.Site, onGateway bool) {
	of, onGateway := r.translator.gatewayOfIngress(r.reader, ing)
	if !onGateway {
		return nil, false
	}
	settings := nginx.Parse(ing.Annotations)
	r.warnings = slices.Concat(settings.Warnings, intent.CheckIngressOnGateway(ing))
	if r.bind(refTo(of), KindHTTPRoute); len(r.bindings) == 0 {
		r.foreign, r.rejection = nil, problemOf(gatewayv1.RouteReasonNoMatchingParent, "its IngressClass names %s, which does not exist or is another controller's; "+
			"the class's parameters need the scope Namespace, and the Gateway's namespace", of.Describe())
		return nil, true
	}
	policies := r.guardOf(r.key, nil).Whole
	if settings.Refusal != nil {
		// Its paths stay taken. Otherwise another Ingress for the host might serve them with no restriction.
		r.rejection = problemOf(meta.ReasonInvalid, "it is not served: %v", settings.Refusal)
		policies = []routetable.PolicyRef{{Name: r.key.String(), Shut: true}}
	}
	paths := pathsOf(ing)
	if len(paths) > maxPaths {
		r.rejection = problemOf(meta.ReasonInvalid, "it has more than %d paths; split it", maxPaths)
		return nil, true
	}
	if settings.Canary != nil {
		r.checkCanary(ing)
		return nil, true
	}

	canaries := r.canariesOf(ing)
	for i, first := range paths {
		if slices.ContainsFunc(paths[:i], func(earlier ingressPath) bool { return earlier.host == first.host }) {
			continue
		}
		site := routetable.Site{Attachments: r.attach([]string{first.host}), OneLabel: strings.HasPrefix(first.host, "*")}
		if len(site.Attachments) == 0 {
			r.warn("the host %q is not served: no listener of %s takes it", first.host, of.Describe())
			continue
		}
		secure := r.secure(ing, first.host, &site)
		for _, p := range paths[i:] {
			if p.host == first.host {
				site.Rules = append(site.Rules, r.ingressRules(p, settings, policies, canaries[p.place])...)
			}
		}
		if settings.AppRoot != "" {
			site.Rules = slices.Insert(site.Rules, 0, routetable.Rule{
				Matches: []routetable.Match{{Path: "/", PathKind: routetable.PathExact}}, Policies: policies, Filters: routetable.Filters{Redirect: settings.AppRootRedirect()},
			})
		}
		for i := range site.Rules {
			site.Rules[i].RequireHTTPS = settings.ForceHTTPS || (secure && settings.PreferHTTPS)
		}
		sites = append(sites, site)
	}
	return sites, true
}

// secure gives a site the certificate that the Ingress has for its host. It reports whether the Ingress lists the host
// under tls, and HTTPS is served for it on the usual port.
func (r *route) secure(ing *networkingv1.Ingress, host string, site *routetable.Site) bool {
	i := slices.IndexFunc(ing.Spec.TLS, func(tls networkingv1.IngressTLS) bool {
		return len(tls.Hosts) == 0 || slices.ContainsFunc(tls.Hosts, func(listed string) bool { return routetable.Covers(listed, host) })
	})
	if i < 0 {
		return false
	}
	var ports []gatewayv1.PortNumber
	for _, l := range r.bindings[0].listeners {
		if l.protocol == routetable.HTTPS && slices.ContainsFunc(site.Attachments, func(a routetable.Attachment) bool { return a.Listener == l.id }) {
			ports = append(ports, l.Port)
		}
	}
	if len(ports) == 0 {
		r.warn("spec.tls has no effect for the host %q: no HTTPS listener of the Gateway takes it", host)
		return false
	}
	if name := ing.Spec.TLS[i].SecretName; name != "" {
		line, err := r.keyPair(Key{KindSecret, ing.Namespace, name})
		if err != nil {
			r.warn("the listener's own certificate is served for now: %v", err)
		} else {
			site.Certificate, r.certificates = line.Name, append(r.certificates, line)
		}
	}
	return slices.Contains(ports, 443)
}

// ingressRules returns the rule for a path, after those that send some of its requests to a canary.
func (r *route) ingressRules(p ingressPath, settings nginx.Settings, policies []routetable.PolicyRef, alternative *canary) []routetable.Rule {
	match := routetable.Match{Path: p.path}
	switch {
	case p.pathType == networkingv1.PathTypeExact:
		match.PathKind = routetable.PathExact
	case settings.Regexp && regexp.QuoteMeta(p.path) != p.path:
		// nginx anchors a pattern only at its start.
		match.PathKind, match.Path = routetable.PathRegexp, "(?:"+strings.TrimPrefix(p.path, "^")+")(?s:.*)"
		if err := checkMatch(match); err != nil {
			r.invalid = append(r.invalid, "the path "+p.path+" is not served: "+err.Error())
			if len(policies) == 0 {
				return nil
			}
			return []routetable.Rule{{Matches: widen(routetable.Match{Path: p.path, PathKind: match.PathKind}), Policies: policies}}
		}
	}
	rule := settings.Rule
	rule.Matches, rule.Policies = []routetable.Match{match}, policies
	if settings.Refusal != nil {
		return []routetable.Rule{{Matches: rule.Matches, Policies: policies}}
	}
	if rule.Filters.Redirect == nil {
		rule.Targets = []routetable.Target{r.ingressTarget(p.backend, settings.Dialect)}
	}
	if alternative == nil || len(rule.Targets) == 0 {
		return []routetable.Rule{rule}
	}
	return r.withCanary(alternative, rule, settings.Dialect)
}

func (r *route) ingressTarget(backend networkingv1.IngressBackend, dialect routetable.Dialect) routetable.Target {
	var target routetable.Target
	if svc := backend.Service; svc == nil {
		r.unresolved = cmp.Or(r.unresolved, problemOf(gatewayv1.RouteReasonInvalidKind, "a backend is a resource; only Services are supported"))
	} else {
		target = r.serviceTarget(Key{KindService, r.key.Namespace, svc.Name}, PortOf(svc), dialect)
	}
	target.Weight = 1
	return target
}

// describeIngress fills in the status of an Ingress, which has an address and Events in place of conditions.
func (r *route) describeIngress(status *Status, rejection problem) {
	if !rejection.exists() {
		rejection = r.bindings[0].rejection
	}
	if rejection.exists() {
		status.Verdict = verdict.Stall(meta.ReasonInvalid, "%s", rejection.message)
		if r.refusal != "" {
			status.Verdict.Reason = meta.ReasonProxyGroupFull
		}
		return
	}
	g := r.bindings[0].parent.gateway
	switch status.Addresses = g.addresses(); {
	case len(r.invalid) > 0:
		status.Verdict = verdict.Stall(meta.ReasonInvalid, "%s", r.invalid[0])
	case r.unresolved.exists():
		status.Verdict = verdict.Stall(meta.ReasonBackendUnavailable, "%s", r.unresolved.message)
	case len(status.Addresses) == 0:
		status.Verdict = verdict.Wait(meta.ReasonConfigPending, "waiting for %s to get its address", g.key.Describe())
	default:
		status.Verdict = verdict.OK(meta.ReasonServing, "it is a route of %s", g.key.Describe())
	}
}

// objectsOf returns the values of a map as a cell holds them.
func objectsOf(ingresses map[Key]*networkingv1.Ingress) []client.Object {
	return convertAll(slices.Collect(maps.Values(ingresses)), func(ing *networkingv1.Ingress) client.Object { return ing })
}
