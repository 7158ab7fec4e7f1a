// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package inspect

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/gateway"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/kinds"
	"github.com/tailnet-operator/tailnet-operator/internal/shim"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

var gatewayKind = kinds.Named("Gateway")

// gatewayAPI has the objects of Gateway API, and those that go with them. A route and its Gateway are often in different
// namespaces, so they are read in all if the user may do so.
type gatewayAPI struct {
	gatewayClasses table[*gatewayv1.GatewayClass]
	gateways       table[*gatewayv1.Gateway]
	listenerSets   table[*gatewayv1.ListenerSet]
	routes         map[gateway.Kind]table[client.Object]
	ingressClasses table[*networkingv1.IngressClass]
	accessPolicies table[*haingressv1alpha1.AccessPolicy]
	// confined has the kinds that could be read in only one namespace.
	confined []gateway.Kind
}

func loadWidely[T client.Object](ctx context.Context, l *loader, kind gateway.Kind, list client.ObjectList) table[T] {
	if l.namespace != "" && apierrors.IsForbidden(l.client.List(ctx, list.DeepCopyObject().(client.ObjectList), client.Limit(1))) {
		l.confined = append(l.confined, kind)
		return load[T](ctx, l, list, client.InNamespace(l.namespace))
	}
	return load[T](ctx, l, list)
}

func (l *loader) loadGatewayAPI(ctx context.Context) {
	_, err := l.client.RESTMapper().RESTMapping(gatewayKind.GroupKind(), gatewayKind.Version)
	settingsHidden := slices.Contains(l.Hidden, "Deployment")
	served := err == nil && (settingsHidden || l.Operator.Intent().GatewayAPI)
	// A role that was written for an earlier release lacks AccessPolicies, and misses nothing while Gateways are not served.
	if served || (!settingsHidden && l.client.List(ctx, &haingressv1alpha1.AccessPolicyList{}, client.Limit(1)) == nil) {
		l.accessPolicies = loadWidely[*haingressv1alpha1.AccessPolicy](ctx, l, gateway.KindAccessPolicy, &haingressv1alpha1.AccessPolicyList{})
	}
	if !served {
		return
	}
	l.gatewayClasses = load[*gatewayv1.GatewayClass](ctx, l, &gatewayv1.GatewayClassList{})
	l.ingressClasses = load[*networkingv1.IngressClass](ctx, l, &networkingv1.IngressClassList{})
	l.gateways = loadWidely[*gatewayv1.Gateway](ctx, l, gateway.KindGateway, &gatewayv1.GatewayList{})
	l.listenerSets = loadWidely[*gatewayv1.ListenerSet](ctx, l, gateway.KindListenerSet, &gatewayv1.ListenerSetList{})
	l.routes = map[gateway.Kind]table[client.Object]{}
	for _, kind := range routeKinds {
		l.routes[gateway.Kind(kind.Kind)] = loadWidely[client.Object](ctx, l, gateway.Kind(kind.Kind), kind.NewList())
	}
}

// gatewaySubjects returns the Gateways, the routes and the Ingresses on Gateways in the namespace that was read.
func (c *Cluster) gatewaySubjects() []*subject {
	var all []*subject
	for _, obj := range c.gateways.sorted() {
		all = append(all, c.gateway(obj))
	}
	return slices.DeleteFunc(append(all, c.routeSubjects()...), func(s *subject) bool { return s == nil || !c.wasRead(s.object.GetNamespace()) })
}

// wasRead reports whether the Cluster has the Services and the like of a namespace.
func (c *Cluster) wasRead(namespace string) bool {
	return c.namespace == "" || c.namespace == namespace
}

// gateway returns nil for one that is nil, or not the operator's.
func (c *Cluster) gateway(obj *gatewayv1.Gateway) *subject {
	if obj == nil {
		return nil
	}
	class := c.gatewayClasses.get("", string(obj.Spec.GatewayClassName))
	if !gateway.IsOurs(class) && !shim.Holds(obj) {
		return nil
	}

	spec, findings := intent.ParseGateway(obj)
	s := &subject{kind: gatewayKind.Kind, object: obj, invalid: findings.Err(), tags: c.Operator.TagsOrDefault(intent.Tags(spec.Tags)), noClass: true}
	if spec.ProxyGroup == "" && class != nil && class.Spec.ParametersRef != nil {
		spec.ProxyGroup = class.Spec.ParametersRef.Name
	}
	ts := c.tailscale.get(obj.Namespace, workload.TailscaleServiceName(s.kind, obj.Name))
	if ts != nil {
		spec.ProxyGroup = ts.Spec.ProxyGroup
	}
	c.onGroup(s, spec.ProxyGroup, ts)
	s.uncounted = s.uncounted || !c.wasRead(obj.Namespace)

	// The TailscaleService names the cause more exactly than Gateway API's reasons can.
	own := judgeConditions(obj.Status.Conditions, obj.Generation)
	if own.IsReady() || s.verdict.IsReady() || s.verdict.Reason == "" || !apimeta.IsStatusConditionTrue(obj.Status.Conditions, conditionAccepted) {
		s.verdict = own
	}
	return s
}

const conditionAccepted = string(gatewayv1.GatewayConditionAccepted)

// judgeConditions sums up the conditions of a Gateway or a listener, or of a route on one parent.
func judgeConditions(conditions []metav1.Condition, generation int64) (v verdict.Verdict) {
	for _, conditionType := range []string{conditionAccepted, "ResolvedRefs", "PartiallyInvalid", "Programmed"} {
		condition := apimeta.FindStatusCondition(conditions, conditionType)
		switch {
		case condition == nil:
		case condition.ObservedGeneration != generation:
			return verdict.Verdict{}
		case condition.Reason == string(gatewayv1.GatewayReasonPending):
			return verdict.Wait(meta.ReasonConfigPending, "%s", condition.Message)
		case condition.Reason != conditionType: // Each type is its own reason while all is well.
			return verdict.Stall(meta.Reason(condition.Reason), "%s", condition.Message)
		case conditionType != "ResolvedRefs":
			v = verdict.OK(meta.ReasonServing, "%s", condition.Message)
		}
	}
	return v
}

// listenerLinks returns the state of each listener of a Gateway.
func listenerLinks(obj *gatewayv1.Gateway) []*Link {
	var links []*Link
	for _, status := range obj.Status.Listeners {
		l := &Link{Kind: "Listener", Name: string(status.Name), Finding: findingOf(judgeConditions(status.Conditions, obj.Generation))}
		if l.Health == OK {
			l.Detail = fmt.Sprintf("routes: %d", status.AttachedRoutes)
		}
		links = append(links, l)
	}
	return links
}

// attachedLinks returns a link for each route of a Gateway, which says who may reach it.
func (c *Cluster) attachedLinks(obj *gatewayv1.Gateway) []*Link {
	var links []*Link
	for _, s := range c.routeSubjects() {
		if slices.ContainsFunc(s.parents, func(p parent) bool { return p.gateway == gateway.KeyOf(gateway.KindGateway, obj) }) {
			l := &Link{Kind: s.kind, Name: path.Join(s.object.GetNamespace(), s.object.GetName()), Finding: findingOf(s.verdict), Links: c.accessLinks(s)}
			if l.Health == Broken { // A route fails alone.
				l.Health = Warning
			}
			links = append(links, l)
		}
	}
	return links
}

// checkGateways returns the checks of Gateway API and of the AccessPolicies. It has none if neither is in use.
func (c *Cluster) checkGateways() []Check {
	var checks []Check
	if f := c.checkGatewayAPI(); f != notApplicable {
		checks = append(checks, Check{"Gateway API", f})
	}
	for _, class := range c.gatewayClasses.sorted() {
		if gateway.IsOurs(class) {
			checks = append(checks, Check{"GatewayClass " + class.Name, findingOf(judgeConditions(class.Status.Conditions, class.Generation))})
		}
	}
	for _, s := range c.gatewaySubjects() {
		// Routes can be thousands, so only those with a fault are listed.
		if s.kind == gatewayKind.Kind || !s.verdict.IsReady() {
			checks = append(checks, Check{s.kind + " " + client.ObjectKeyFromObject(s.object).String(), findingOf(s.verdict)})
		}
	}
	for _, policy := range c.accessPolicies.sorted() {
		if v := current(policy.Status.Status, policy); !v.IsReady() {
			checks = append(checks, Check{"AccessPolicy " + client.ObjectKeyFromObject(policy).String(), findingOf(v)})
		}
	}
	return checks
}

func (c *Cluster) checkGatewayAPI() Finding {
	if !c.Operator.Intent().GatewayAPI {
		for _, group := range c.groups.sorted() {
			if group.Spec.Router != nil && c.Operator.Deployment != nil {
				return broken(meta.ReasonSettingIgnored, "the routers of ProxyGroup %q get no new routes: %s", group.Name, intent.NeedsGatewayAPI)
			}
		}
		return notApplicable
	}

	var missing []string
	for _, kind := range []gateway.Kind{
		gateway.KindGatewayClass, gateway.KindGateway, gateway.KindListenerSet, gateway.KindHTTPRoute, gateway.KindGRPCRoute,
		gateway.KindTLSRoute, gateway.KindTCPRoute, gateway.KindReferenceGrant, gateway.KindBackendTLSPolicy,
	} {
		if _, err := c.client.RESTMapper().RESTMapping(gatewayKind.GroupVersion().WithKind(string(kind)).GroupKind(), gatewayKind.Version); apimeta.IsNoMatchError(err) {
			missing = append(missing, string(kind))
		} else if err != nil {
			return unknown(err)
		}
	}
	if len(missing) > 0 {
		return Finding{Health: Warning, Detail: "the cluster has no v1 of " + strings.Join(missing, ", ") + ", so the operator ignores those kinds"}.
			withFix("install the CRDs of Gateway API v1.6 or later")
	}
	return fine("the cluster has every kind that the operator serves")
}
