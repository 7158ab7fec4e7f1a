// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"cmp"
	"fmt"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

const (
	// maxRouteSize limits the entry of one route, and maxPlacements its matches times its hostnames and listeners, which
	// is what it takes of a router's memory.
	maxRouteSize, maxPlacements = 256 << 10, 8192
)

// route is the translation of an object of one of RouteKinds.
type route struct {
	*reader
	translator *Translator
	key        Key
	object     client.Object

	// bindings are for the parents that are the operator's, and foreign has the others.
	bindings []*binding
	foreign  []Key
	// ruleNames are those that a policy can name.
	ruleNames []string
	// unresolved is the first reference that is invalid. invalid says of each rule that cannot be served why not.
	unresolved problem
	invalid    []string
	// rejection applies to every parent.
	rejection problem
	warnings  verdict.Warnings

	// line is nil if the route is on no listener.
	line         *routetable.Line
	gateways     []*gateway
	backends     []*backend
	certificates []*routetable.Line

	// refusal is why the last assembly of the tables had no room for it.
	refusal  string
	reported bool
	// stub, unless it is nil, then takes its place. exposed is set if there was no room for that either.
	stub    *routetable.Line
	exposed bool
}

// binding is the result of one parentRef.
type binding struct {
	ref    gatewayv1.ParentReference
	parent *parent
	// candidates are the listeners that would take the route if its hostnames suit them, and listeners are those that do.
	candidates, listeners []*listener
	rejection             problem
}

// translateRoute returns nil for an object that is gone, or an Ingress that is on no Gateway.
func (t *Translator) translateRoute(key Key) *route {
	r := &route{reader: t.newReader(), translator: t, key: key}
	var sites []routetable.Site
	r.object = get[client.Object](r.reader, key)
	switch obj := r.object.(type) {
	case *gatewayv1.HTTPRoute:
		sites = r.oneSite(obj.Spec.ParentRefs, obj.Spec.Hostnames, func() []namedRule { return convertAll(obj.Spec.Rules, r.httpRule) })
	case *gatewayv1.GRPCRoute:
		sites = r.oneSite(obj.Spec.ParentRefs, obj.Spec.Hostnames, func() []namedRule { return convertAll(obj.Spec.Rules, r.grpcRule) })
	case *gatewayv1.TLSRoute:
		sites = r.oneSite(obj.Spec.ParentRefs, obj.Spec.Hostnames, func() []namedRule { return convertAll(obj.Spec.Rules, r.tlsRule) })
	case *gatewayv1.TCPRoute:
		sites = r.oneSite(obj.Spec.ParentRefs, nil, func() []namedRule { return convertAll(obj.Spec.Rules, r.tcpRule) })
	case *networkingv1.Ingress:
		var onGateway bool
		if sites, onGateway = r.ingressSites(obj); !onGateway {
			r.object = nil
		}
	}
	if r.object == nil {
		r.release()
		return nil
	}
	r.encode(sites)
	return r
}

func convertAll[From, To any](from []From, convert func(From) To) []To {
	var to []To
	for _, item := range from {
		to = append(to, convert(item))
	}
	return to
}

// namedRule is a rule before the policies are applied.
type namedRule struct {
	name *gatewayv1.SectionName
	routetable.Rule
	// invalid is why it answers with 500. dropped has its matches that are invalid.
	invalid error
	dropped []routetable.Match
}

// oneSite translates a route of Gateway API. It reads the rules only if the route has a parent of the operator's.
func (r *route) oneSite(parents []gatewayv1.ParentReference, hostnames []gatewayv1.Hostname, read func() []namedRule) []routetable.Site {
	for _, ref := range parents {
		r.bind(ref, r.key.Kind)
	}
	if len(r.bindings) == 0 {
		return nil
	}
	site := routetable.Site{Attachments: r.attach(texts(hostnames))}
	rules := read()
	for _, rule := range rules {
		if rule.name != nil {
			r.ruleNames = append(r.ruleNames, string(*rule.name))
		}
	}
	guard := r.guardOf(r.key, r.ruleNames)
	for i, rule := range rules {
		// An invalid rule keeps its requests. Another rule that took them might lack its filters or its policy.
		if rule.invalid != nil {
			r.invalid = append(r.invalid, fmt.Sprintf("spec.rules[%d]: %v", i, rule.invalid))
			rule.Rule = routetable.Rule{Matches: rule.Matches}
		}
		if rule.Policies = guard.of(string(ptr.Deref(rule.name, ""))); len(rule.Policies) > 0 {
			rule.Matches = append(rule.Matches, slices.Concat(convertAll(rule.dropped, widen)...)...)
		}
		if len(rule.dropped) == 0 || len(rule.Matches) > 0 {
			site.Rules = append(site.Rules, rule.Rule)
		}
	}
	if len(rules) > 0 && len(r.invalid) == len(rules) {
		r.rejection = problemOf(gatewayv1.RouteReasonUnsupportedValue, "%s", r.invalid[0])
	}
	return []routetable.Site{site}
}

// findParent returns the Gateway or ListenerSet with a key, or nil unless it is the operator's.
func (t *Translator) findParent(r *reader, key Key) *parent {
	of := key
	if key.Kind == KindListenerSet {
		if set := get[*gatewayv1.ListenerSet](r, key); set != nil {
			of = OfListenerSet(set)
		}
	}
	r.dependOn(of.translation(), nil)
	if g := t.gateways[of]; g != nil {
		if i := slices.IndexFunc(g.parents, func(p *parent) bool { return p.key == key }); i >= 0 {
			return g.parents[i]
		}
	}
	return nil
}

// bind finds the listeners that a parentRef selects, and that take routes of a kind from this namespace.
func (r *route) bind(ref gatewayv1.ParentReference, kind Kind) {
	key := ParentKey(ref, r.key.Namespace)
	var p *parent
	if ptr.Deref(ref.Group, gatewayv1.GroupName) == gatewayv1.GroupName {
		p = r.translator.findParent(r.reader, key)
	}
	if p == nil {
		r.foreign = append(r.foreign, key)
		return
	}
	b := &binding{ref: ref, parent: p}
	r.bindings = append(r.bindings, b)
	selected := slices.DeleteFunc(slices.Clone(p.listeners), func(l *listener) bool {
		return ptr.Deref(ref.SectionName, l.Name) != l.Name || ptr.Deref(ref.Port, l.Port) != l.Port
	})
	for _, l := range selected {
		allowed := ptr.Deref(ptr.Deref(l.AllowedRoutes, gatewayv1.AllowedRoutes{}).Namespaces, gatewayv1.RouteNamespaces{})
		if slices.Contains(l.kinds, kind) && r.selects(ptr.Deref(allowed.From, gatewayv1.NamespacesFromSame), allowed.Selector, p.key.Namespace, r.key.Namespace) {
			b.candidates = append(b.candidates, l)
		}
	}
	switch forbidden := r.limits(r.key.Namespace).CheckIngressGroup(p.gateway.group); {
	case p.refusal.exists():
		b.rejection = problemOf(gatewayv1.RouteReasonNoMatchingParent, "%s is not accepted: %s", key.Describe(), p.refusal.message)
	case len(selected) == 0:
		b.rejection = problemOf(gatewayv1.RouteReasonNoMatchingParent, "%s has no listener with that sectionName and port", key.Describe())
	case len(b.candidates) == 0:
		b.rejection = problemOf(gatewayv1.RouteReasonNotAllowedByListeners, "no listener of %s takes a route of kind %s from namespace %q; see its protocol and allowedRoutes",
			key.Describe(), kind, r.key.Namespace)
	case forbidden != nil:
		b.candidates, b.rejection = nil, problemOf(gatewayv1.RouteReasonNotAllowedByListeners, "%v", forbidden)
	}
}

// attach returns where rules for some hostnames apply. With none, they are for every host of each listener.
func (r *route) attach(hostnames []string) (attachments []routetable.Attachment) {
	if len(hostnames) == 0 {
		hostnames = []string{""}
	}
	for _, b := range r.bindings {
		for _, l := range b.candidates {
			shared := r.permitted(b, l, intersect(l.hostname, hostnames))
			if len(shared) == 0 {
				continue
			}
			if !slices.Contains(b.listeners, l) {
				b.listeners = append(b.listeners, l)
			}
			if !l.refusal().exists() && !slices.ContainsFunc(attachments, func(a routetable.Attachment) bool { return a.Listener == l.id }) {
				attachments = append(attachments, routetable.Attachment{Listener: l.id, Hostnames: shared, Policies: l.policies})
				if !slices.Contains(r.gateways, b.parent.gateway) {
					r.gateways = append(r.gateways, b.parent.gateway)
				}
			}
		}
	}
	return attachments
}

// intersect returns the hostnames that both a listener and a route have, sorted.
func intersect(listener string, hostnames []string) (shared []string) {
	for _, hostname := range hostnames {
		if routetable.Covers(listener, hostname) {
			shared = append(shared, hostname)
		} else if routetable.Covers(hostname, listener) {
			shared = append(shared, listener)
		}
	}
	slices.Sort(shared)
	return slices.Compact(shared)
}

// permitted drops the hostnames that the namespace's ProxyGroupPolicies do not allow.
func (r *route) permitted(b *binding, l *listener, hostnames []string) []string {
	limits := r.limits(r.key.Namespace)
	return slices.DeleteFunc(hostnames, func(hostname string) bool {
		err := limits.CheckDomain(hostname)
		if err == nil || l.protocol == routetable.TCP || (hostname == "" && b.parent.gateway.key.Namespace == r.key.Namespace) {
			return false
		}
		b.rejection = problemOf(gatewayv1.RouteReasonNotAllowedByListeners, "%v", err)
		r.warn("%v", err)
		return true
	})
}

func (r *route) isOn(key Key) bool {
	return slices.ContainsFunc(r.gateways, func(g *gateway) bool { return g.key == key })
}

func (r *route) warn(format string, args ...any) {
	const maxWarnings = 20
	warning := verdict.Warning{Reason: settingIgnored, Message: fmt.Sprintf(format, args...)}
	if len(r.warnings) < maxWarnings && !slices.Contains(r.warnings, warning) {
		r.warnings = append(r.warnings, warning)
	}
}

// settle decides whether a parent accepts the route, once all of its sites are attached.
func (b *binding) settle() {
	switch {
	case slices.ContainsFunc(b.listeners, func(l *listener) bool { return !l.refusal().exists() }):
		b.rejection = problem{}
	case len(b.listeners) > 0:
		b.rejection = problemOf(gatewayv1.RouteReasonNotAllowedByListeners, "listener %q is not accepted: %s", b.listeners[0].Name, b.listeners[0].refusal().message)
	default:
		b.rejection = cmp.Or(b.rejection, problemOf(gatewayv1.RouteReasonNoMatchingListenerHostname,
			"none of its hostnames fits that of a listener of %s", b.parent.key.Describe()))
	}
}

func (r *route) encode(sites []routetable.Site) {
	for _, b := range r.bindings {
		b.settle()
	}
	sites = slices.DeleteFunc(sites, func(site routetable.Site) bool { return len(site.Attachments) == 0 || len(site.Rules) == 0 })
	if len(sites) == 0 {
		return
	}
	placements := 0
	for _, site := range sites {
		for _, at := range site.Attachments {
			for _, rule := range site.Rules {
				placements += len(at.Hostnames) * max(len(rule.Matches), 1)
			}
		}
	}
	entry := &routetable.Route{Created: r.object.GetCreationTimestamp().Unix(), Sites: sites}
	r.line = routetable.Entry{Name: r.key.String(), Route: entry}.Encode()
	if stub := stubOf(entry); stub != nil {
		r.stub = routetable.Entry{Name: r.key.String() + " (no room)", Route: stub}.Encode()
	}
	if len(r.line.Text) > maxRouteSize || placements > maxPlacements {
		r.line, r.rejection = nil, problemOf(gatewayv1.RouteReasonUnsupportedValue,
			"it passes %d KiB, or %d matches on all its hostnames and listeners; split it", maxRouteSize>>10, maxPlacements)
	}
}
