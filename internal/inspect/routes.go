// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package inspect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/gateway"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/kinds"
	"github.com/tailnet-operator/tailnet-operator/internal/routing"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

var routeKinds = []kinds.Kind{routeKind(gateway.KindHTTPRoute), routeKind(gateway.KindGRPCRoute), routeKind(gateway.KindTLSRoute), routeKind(gateway.KindTCPRoute)}

func routeKind(kind gateway.Kind) kinds.Kind {
	return kinds.Kind{GroupVersionKind: gatewayKind.GroupVersion().WithKind(string(kind)), Plural: strings.ToLower(string(kind)) + "s", Namespaced: true}
}

// parent is a Gateway or a ListenerSet that a route is on.
type parent struct {
	key, gateway gateway.Key
	// section is the listener that the route names, if any.
	section string
}

func (c *Cluster) parent(key gateway.Key, section *gatewayv1.SectionName) parent {
	p := parent{key: key, gateway: key, section: string(ptr.Deref(section, ""))}
	if set := c.listenerSets.get(key.Namespace, key.Name); set != nil && key.Kind == gateway.KindListenerSet {
		p.gateway = gateway.OfListenerSet(set)
	}
	return p
}

// gatewayOf returns the Gateway of a parent, or nil unless it can be read and is the operator's.
func (c *Cluster) gatewayOf(p parent) *subject {
	if p.gateway.Kind != gateway.KindGateway {
		return nil
	}
	return c.gateway(c.gateways.get(p.gateway.Namespace, p.gateway.Name))
}

// routeSubjects returns the routes and the Ingresses that are on a Gateway of the operator.
func (c *Cluster) routeSubjects() []*subject {
	var all []*subject
	for _, kind := range routeKinds {
		for _, obj := range c.routes[gateway.Kind(kind.Kind)].sorted() {
			all = append(all, c.route(kind.Kind, obj))
		}
	}
	for _, ing := range c.ingresses.sorted() {
		all = append(all, c.ingressOnGateway(ing))
	}
	return slices.DeleteFunc(all, func(s *subject) bool { return s == nil })
}

// route returns nil for one with no parent of the operator's.
func (c *Cluster) route(kind string, obj client.Object) *subject {
	s, parts := &subject{kind: kind, object: obj}, gateway.PartsOf(obj)
	for _, ref := range parts.Parents {
		p := c.parent(gateway.ParentKey(ref, obj.GetNamespace()), ref.SectionName)
		var v verdict.Verdict
		i := slices.IndexFunc(parts.Status.Parents, func(entry gatewayv1.RouteParentStatus) bool {
			return entry.ControllerName == haingressv1alpha1.GatewayController &&
				c.parent(gateway.ParentKey(entry.ParentRef, obj.GetNamespace()), entry.ParentRef.SectionName) == p
		})
		if i >= 0 {
			v = judgeConditions(parts.Status.Parents[i].Conditions, obj.GetGeneration())
		} else if c.gatewayOf(p) == nil {
			continue
		}
		if s.parents = append(s.parents, p); len(s.parents) == 1 || s.verdict.IsReady() {
			s.verdict = v
		}
	}
	if len(s.parents) == 0 {
		return nil
	}

	for _, ref := range parts.Backends {
		local := ptr.Deref(ref.Namespace, gatewayv1.Namespace(obj.GetNamespace())) == gatewayv1.Namespace(obj.GetNamespace())
		if local && ptr.Deref(ref.Kind, "Service") == "Service" && ptr.Deref(ref.Weight, 1) > 0 {
			s.backends = append(s.backends, routing.Backend{Service: string(ref.Name), Port: intstr.FromInt32(ptr.Deref(ref.Port, 0))})
		}
	}
	if len(parts.Hostnames) > 0 {
		s.url = string(parts.Hostnames[0])
	}
	return c.onGateway(s)
}

// ingressOnGateway returns nil for an Ingress whose class does not lead to a Gateway.
func (c *Cluster) ingressOnGateway(ing *networkingv1.Ingress) *subject {
	of, leads := intent.GatewayOf(c.ingressClasses.get("", intent.ClassOf(ing)), c.Operator.Intent())
	if !leads {
		return nil
	}
	s := &subject{kind: string(gateway.KindIngress), object: ing}
	s.parents = []parent{c.parent(gateway.Key{Kind: gateway.KindGateway, Namespace: of.Namespace, Name: of.Name}, nil)}
	problem, emitted := c.ingressEvents.problem(ing.UID)
	if s.verdict = problem; len(ing.Status.LoadBalancer.Ingress) > 0 && (problem.State != verdict.Stalled || !emitted.stands()) {
		s.verdict = verdict.OK(meta.ReasonServing, "it is a route of %s", s.parents[0].gateway.Describe())
	}
	for _, rule := range ing.Spec.Rules {
		s.url = cmp.Or(s.url, rule.Host)
		for _, p := range ptr.Deref(rule.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths {
			if svc := p.Backend.Service; svc != nil {
				s.backends = append(s.backends, routing.Backend{Service: svc.Name, Port: gateway.PortOf(svc)})
			}
		}
	}
	return c.onGateway(s)
}

// onGateway fills in what a route takes from its first Gateway.
func (c *Cluster) onGateway(s *subject) *subject {
	s.noClass, s.uncounted = true, true
	if g := c.gatewayOf(s.parents[0]); g != nil {
		s.url, s.serving, s.wanted, s.uncounted, s.tailnet = cmp.Or(s.url, g.url), g.serving, g.wanted, g.uncounted, c.tailnetOf(g)
		if s.verdict.IsReady() && !answers(g.object.(*gatewayv1.Gateway)) {
			s.verdict = g.verdict
		}
	}
	return s
}

func answers(obj *gatewayv1.Gateway) bool {
	return (&gateway.Status{Conditions: obj.Status.Conditions}).Programmed()
}

// parentLinks returns the trees of a route's Gateways.
func (c *Cluster) parentLinks(s *subject) []*Link {
	var links []*Link
	for i, p := range s.parents {
		l := &Link{Kind: string(p.gateway.Kind), Name: path.Join(p.gateway.Namespace, p.gateway.Name)}
		switch g := c.gatewayOf(p); {
		case slices.ContainsFunc(s.parents[:i], func(earlier parent) bool { return earlier.gateway == p.gateway }):
			continue
		case g != nil:
			l = c.link(g)
			l.aside = answers(g.object.(*gatewayv1.Gateway))
		case c.cannotRead(p.gateway.Kind, p.gateway.Namespace):
			l.Finding = hidden(l.Kind + "s there")
		default:
			l.Finding = broken(meta.ReasonInvalid, "it does not exist, or is another controller's").withFix("create it, or name another")
		}
		links = append(links, l)
	}
	return links
}

func (c *Cluster) cannotRead(kind gateway.Kind, namespace string) bool {
	return slices.Contains(c.Hidden, string(kind)) || (slices.Contains(c.confined, kind) && namespace != c.namespace)
}
