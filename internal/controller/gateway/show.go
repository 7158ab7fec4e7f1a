// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/gateway"
)

// The most entries that the CRDs allow.
const maxParents, maxAncestors = 32, 16

// shows has, for each kind with a reporter, the function that puts a Status into an object.
var shows = map[gateway.Kind]func(client.Object, *gateway.Status){
	gateway.KindGatewayClass: showClass, gateway.KindListenerSet: showListenerSet, gateway.KindIngress: showIngress,
	gateway.KindHTTPRoute: showRoute, gateway.KindGRPCRoute: showRoute, gateway.KindTLSRoute: showRoute, gateway.KindTCPRoute: showRoute,
	gateway.KindBackendTLSPolicy: showTLSPolicy, gateway.KindAccessPolicy: showPolicy,
}

// merge returns the wanted conditions, with the times of those that have not changed. A type with a domain is another
// controller's, and stays.
func merge(have, wanted []metav1.Condition, generation int64) []metav1.Condition {
	merged := slices.DeleteFunc(slices.Clone(have), func(c metav1.Condition) bool {
		return !strings.Contains(c.Type, "/") && apimeta.FindStatusCondition(wanted, c.Type) == nil
	})
	for _, c := range wanted {
		c.ObservedGeneration = generation
		apimeta.SetStatusCondition(&merged, c)
	}
	return merged
}

func showClass(obj client.Object, status *gateway.Status) {
	shown := &obj.(*gatewayv1.GatewayClass).Status
	shown.Conditions, shown.SupportedFeatures = merge(shown.Conditions, status.Conditions, status.Generation), gateway.SupportedFeatures()
}

func showGateway(obj *gatewayv1.Gateway, status *gateway.Status) {
	shown := &obj.Status
	shown.Conditions, shown.Addresses = merge(shown.Conditions, status.Conditions, status.Generation), nil
	for _, address := range status.Addresses {
		shown.Addresses = append(shown.Addresses, gatewayv1.GatewayStatusAddress{Type: new(gatewayv1.IPAddressType), Value: address})
	}
	shown.Listeners = listeners(shown.Listeners, status)
	if shown.AttachedListenerSets = nil; obj.Spec.AllowedListeners != nil {
		shown.AttachedListenerSets = new(status.AttachedSets)
	}
}

func showListenerSet(obj client.Object, status *gateway.Status) {
	shown := &obj.(*gatewayv1.ListenerSet).Status
	var have []gatewayv1.ListenerStatus
	for _, l := range shown.Listeners {
		have = append(have, gatewayv1.ListenerStatus(l))
	}
	shown.Conditions, shown.Listeners = merge(shown.Conditions, status.Conditions, status.Generation), nil
	for _, l := range listeners(have, status) {
		shown.Listeners = append(shown.Listeners, gatewayv1.ListenerEntryStatus(l))
	}
}

func listeners(have []gatewayv1.ListenerStatus, status *gateway.Status) (shown []gatewayv1.ListenerStatus) {
	for _, l := range status.Listeners {
		next := gatewayv1.ListenerStatus{Name: l.Name, AttachedRoutes: l.Attached}
		if i := slices.IndexFunc(have, func(old gatewayv1.ListenerStatus) bool { return old.Name == l.Name }); i >= 0 {
			next.Conditions = have[i].Conditions
		}
		next.Conditions = merge(next.Conditions, l.Conditions, status.Generation)
		for _, kind := range l.Kinds {
			next.SupportedKinds = append(next.SupportedKinds, gatewayv1.RouteGroupKind{Group: new(gatewayv1.Group(gatewayv1.GroupName)), Kind: gatewayv1.Kind(kind)})
		}
		shown = append(shown, next)
	}
	return shown
}

// parents returns have with the operator's entries replaced. Every entry keeps its place, so that two controllers do not
// reorder each other's for ever.
func parents(have []gatewayv1.RouteParentStatus, status *gateway.Status, limit int) []gatewayv1.RouteParentStatus {
	shown, wanted := []gatewayv1.RouteParentStatus{}, slices.Clone(status.Parents)
	for _, entry := range have {
		if entry.ControllerName == haingressv1alpha1.GatewayController {
			i := slices.IndexFunc(wanted, func(p gateway.ParentStatus) bool { return equality.Semantic.DeepEqual(p.Ref, entry.ParentRef) })
			if i < 0 {
				continue
			}
			entry.Conditions, wanted = merge(entry.Conditions, wanted[i].Conditions, status.Generation), slices.Delete(wanted, i, i+1)
		}
		shown = append(shown, entry)
	}
	for _, p := range wanted[:min(len(wanted), max(limit-len(shown), 0))] {
		shown = append(shown, gatewayv1.RouteParentStatus{
			ParentRef: *p.Ref.DeepCopy(), ControllerName: haingressv1alpha1.GatewayController, Conditions: merge(nil, p.Conditions, status.Generation),
		})
	}
	return shown
}

func showRoute(obj client.Object, status *gateway.Status) {
	shown := gateway.PartsOf(obj).Status
	shown.Parents = parents(shown.Parents, status, maxParents)
}

func showTLSPolicy(obj client.Object, status *gateway.Status) {
	shown := &obj.(*gatewayv1.BackendTLSPolicy).Status
	var have []gatewayv1.RouteParentStatus
	for _, a := range shown.Ancestors {
		have = append(have, gatewayv1.RouteParentStatus{ParentRef: a.AncestorRef, ControllerName: a.ControllerName, Conditions: a.Conditions})
	}
	shown.Ancestors = []gatewayv1.PolicyAncestorStatus{}
	for _, p := range parents(have, status, maxAncestors) {
		shown.Ancestors = append(shown.Ancestors, gatewayv1.PolicyAncestorStatus{AncestorRef: p.ParentRef, ControllerName: p.ControllerName, Conditions: p.Conditions})
	}
}

func showPolicy(obj client.Object, status *gateway.Status) {
	shown := &obj.(*haingressv1alpha1.AccessPolicy).Status
	status.Verdict.Record(&shown.Status, status.Generation)
	have := shown.Ancestors
	shown.Ancestors = nil
	for _, p := range status.Parents[:min(len(status.Parents), maxAncestors)] {
		next := haingressv1alpha1.Ancestor{ControllerName: haingressv1alpha1.GatewayController, AncestorRef: haingressv1alpha1.AncestorRef{
			Group: string(*p.Ref.Group), Kind: string(*p.Ref.Kind), Namespace: string(*p.Ref.Namespace), Name: string(p.Ref.Name),
		}}
		if i := slices.IndexFunc(have, func(old haingressv1alpha1.Ancestor) bool { return old.AncestorRef == next.AncestorRef }); i >= 0 {
			next.Conditions = have[i].Conditions
		}
		next.Conditions = merge(next.Conditions, p.Conditions, status.Generation)
		shown.Ancestors = append(shown.Ancestors, next)
	}
}

func showIngress(obj client.Object, status *gateway.Status) {
	shown := &obj.(*networkingv1.Ingress).Status.LoadBalancer
	shown.Ingress = nil
	for _, address := range status.Addresses {
		shown.Ingress = append(shown.Ingress, networkingv1.IngressLoadBalancerIngress{IP: address})
	}
}

// withdraw takes a status back from an object that is no longer the operator's, unless its new controller has replaced it.
func withdraw(obj client.Object, former *gateway.Status) {
	switch obj := obj.(type) {
	case *networkingv1.Ingress:
		shown := &obj.Status.LoadBalancer
		shown.Ingress = slices.DeleteFunc(shown.Ingress, func(a networkingv1.IngressLoadBalancerIngress) bool { return slices.Contains(former.Addresses, a.IP) })
	case *gatewayv1.ListenerSet:
		if describes(obj.Status.Conditions, former.Generation) {
			showListenerSet(obj, unclaimed(obj))
		}
	}
}

// describes reports whether the conditions of a Gateway or a ListenerSet were written for a generation, or an earlier one.
func describes(conditions []metav1.Condition, generation int64) bool {
	accepted := apimeta.FindStatusCondition(conditions, string(gatewayv1.GatewayConditionAccepted))
	return accepted != nil && accepted.ObservedGeneration <= generation
}

// unclaimed returns the status of a Gateway or a ListenerSet that no controller has.
func unclaimed(obj client.Object) *gateway.Status {
	status := &gateway.Status{Generation: obj.GetGeneration()}
	for _, conditionType := range []gatewayv1.GatewayConditionType{gatewayv1.GatewayConditionAccepted, gatewayv1.GatewayConditionProgrammed} {
		status.Conditions = append(status.Conditions, metav1.Condition{
			Type: string(conditionType), Status: metav1.ConditionUnknown, Reason: string(gatewayv1.GatewayReasonPending), Message: "this operator no longer serves it",
		})
	}
	return status
}
