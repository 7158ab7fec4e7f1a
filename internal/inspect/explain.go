// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package inspect

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/gateway"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/kinds"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// Link is one of the things that traffic depends on, with those that it depends on in turn.
type Link struct {
	Kind string `json:"kind"`
	Name string `json:"name,omitempty"`
	Finding
	// First marks the one link of a tree to look at first.
	First bool    `json:"first,omitempty"`
	Links []*Link `json:"links,omitempty"`

	// own is set if the fault is in the link itself, and does not just follow from the links below it.
	own bool
	// aside is set on a ProxyGroup whose faults, if it has any, do not explain the state of the object on it.
	aside bool
}

// Kinds returns the kinds that Explain takes.
func Kinds() []kinds.Kind {
	return slices.Concat([]kinds.Kind{kinds.Named("Ingress"), kinds.Named("Service"), kinds.Named("TailscaleService"), gatewayKind}, routeKinds, kinds.WithFleet())
}

// Explain returns the tree of an object of one of Kinds.
func (c *Cluster) Explain(kind string, key types.NamespacedName) (*Link, error) {
	name := fmt.Sprintf("%s %q", kind, path.Join(key.Namespace, key.Name))
	for _, s := range c.subjects() {
		if s.kind == kind && client.ObjectKeyFromObject(s.object) == key {
			return c.trace(s), nil
		}
	}
	var ignored verdict.Warnings
	fix := fmt.Sprintf("set spec.ingressClassName to %q", c.Operator.Intent().IngressClass)
	switch svc, ts := c.services[key], c.tailscale[key]; {
	case slices.Contains(c.Hidden, kind):
		return nil, fmt.Errorf("you may not list the kind %s here; ask for that right", kind)
	case kind == "TailscaleService" && ts != nil:
		return c.trace(c.tailscaleService(ts)), nil
	case kind == "Service" && svc != nil:
		_, findings := intent.ParseService(svc, c.Operator.Intent())
		ignored, fix = findings.Warnings, fmt.Sprintf("annotate it with %s=true, or for egress with %s", intent.KeyExpose, intent.KeyTailnetFQDN)
	case kind == gatewayKind.Kind && c.gateways[key] != nil:
		fix = "give it a GatewayClass with the controllerName " + haingressv1alpha1.GatewayController
	case c.routes[gateway.Kind(kind)][key] != nil:
		fix = "name one of this operator's Gateways in its parentRefs"
	case c.routes == nil && slices.ContainsFunc(append([]kinds.Kind{gatewayKind}, routeKinds...), func(k kinds.Kind) bool { return k.Kind == kind }):
		return nil, fmt.Errorf("%s is not served: the cluster lacks the CRDs of Gateway API, or %s", name, intent.NeedsGatewayAPI)
	case kind != "Ingress" || c.ingresses[key] == nil:
		return nil, fmt.Errorf("%s does not exist; `kubectl tailnet status` lists what does, in every namespace", name)
	}
	return &Link{Kind: kind, Name: key.String(), First: true, Finding: Finding{
		Health: Broken, Reason: meta.ReasonSettingIgnored, Fix: fix,
		Detail: strings.Join(append([]string{"it does not ask to be on the tailnet"}, ignored.Messages()...), ". "),
	}}, nil
}

// trace returns a subject's tree, with the first link marked.
func (c *Cluster) trace(s *subject) *Link {
	root := c.link(s)
	root.Links = slices.Insert(root.Links, 0, c.operatorLink())
	if obj, isGateway := s.object.(*gatewayv1.Gateway); isGateway && c.detailed {
		root.Links = append(root.Links, c.attachedLinks(obj)...)
	}
	if first := root.first(); first != nil {
		first.First, first.Fix = true, cmp.Or(first.Fix, fixes[first.Reason])
	}
	return root
}

// first returns the first broken link, or else the first that is waiting, or else the first with a warning, or nil.
func (l *Link) first() *Link {
	return cmp.Or(l.find(Broken, false), l.find(Broken, true), l.find(Waiting, true), l.find(Warning, true))
}

// find returns the first link with a health. It prefers the links below l to l, whose state usually follows from theirs.
func (l *Link) find(health Health, alsoAside bool) *Link {
	if l.aside && !alsoAside {
		return nil
	}
	if l.own && l.Health == health {
		return l
	}
	for _, below := range l.Links {
		if found := below.find(health, alsoAside); found != nil {
			return found
		}
	}
	if l.Health == health {
		return l
	}
	return nil
}

func (c *Cluster) link(s *subject) *Link {
	l := &Link{Kind: s.kind, Name: path.Join(s.object.GetNamespace(), s.object.GetName()), Finding: findingOf(s.verdict)}
	if s.invalid != nil {
		l.Finding, l.own = findingOf(verdict.Of(s.invalid)), true
	}
	switch {
	case len(s.parents) > 0:
		l.Links = append(c.parentLinks(s), c.accessLinks(s)...)
	case s.group != "":
		l.Links = append(l.Links, c.groupLink(s))
	case s.kind != gatewayKind.Kind:
		l.Links = slices.Concat(c.accountLinks(s), c.classLinks(s), c.storageLinks(s), c.tailnetLinks(s), c.podLinks(s), c.balancerLinks(s))
	}
	if ts := s.service; ts != nil {
		l.Links = append(l.Links, serviceLink(ts))
	} else if s.apiServer != nil {
		l.Links = append(l.Links, c.apiServiceLink(s))
	} else if s.groupType == proxyv1alpha1.ProxyGroupIngress && c.tailscale == nil {
		l.Links = append(l.Links, &Link{Kind: "Tailscale Service", Finding: hidden("TailscaleServices")})
	}
	if obj, isGateway := s.object.(*gatewayv1.Gateway); isGateway {
		l.Links = append(l.Links, listenerLinks(obj)...)
	}
	if !s.verdict.IsReady() {
		l.Links = append(l.Links, c.groupEvents.warningLinks(s.object.GetUID())...)
	}
	l.Links = slices.Concat(l.Links, c.certificateLinks(s), c.backendLinks(s))
	if s.target != "" {
		l.Links = append(l.Links, targetLink(s))
	}
	return l
}

// serviceLink returns the state of the Tailscale Service itself. Other links cover the replicas and the backends.
func serviceLink(ts *haingressv1alpha1.TailscaleService) *Link {
	l := &Link{Kind: "Tailscale Service", Name: string(proxyconfig.ServiceNamed(intent.Hostname(ts)))}
	switch v := current(ts.Status.Status, ts); {
	case ts.Status.Clusters == 0 && !v.IsReady():
		l.Finding = findingOf(v)
	case len(ts.Status.Addresses) == 0:
		l.Finding = fine("registered")
	default:
		l.Finding = fine("%s, advertised by %d replicas", strings.Join(ts.Status.Addresses, ", "), ts.Status.ServingReplicas)
	}
	return l
}

func targetLink(s *subject) *Link {
	l := &Link{Kind: "Target", Name: s.target, Finding: Finding{Health: Unknown, Detail: "no proxy has looked for it yet"}}
	if s.verdict.Reason == meta.ReasonTargetUnresolved {
		l.Finding = findingOf(s.verdict)
	} else if s.verdict.IsReady() {
		l.Finding = fine("the proxy forwards to it")
	}
	return l
}
