// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// Parts is what all of Gateway API's routes have.
type Parts struct {
	Parents   []gatewayv1.ParentReference
	Hostnames []gatewayv1.Hostname
	Backends  []gatewayv1.BackendRef
	// Rules has the name of each rule, which may be empty.
	Rules  []string
	Status *gatewayv1.RouteStatus
}

// PartsOf returns the Parts of a route, and zero for an object of another kind.
func PartsOf(obj client.Object) (p Parts) {
	add := func(name *gatewayv1.SectionName, backends []gatewayv1.BackendRef) {
		p.Rules, p.Backends = append(p.Rules, string(ptr.Deref(name, ""))), append(p.Backends, backends...)
	}
	switch obj := obj.(type) {
	case *gatewayv1.HTTPRoute:
		p = Parts{Parents: obj.Spec.ParentRefs, Hostnames: obj.Spec.Hostnames, Status: &obj.Status.RouteStatus}
		for _, rule := range obj.Spec.Rules {
			add(rule.Name, convertAll(rule.BackendRefs, func(ref gatewayv1.HTTPBackendRef) gatewayv1.BackendRef { return ref.BackendRef }))
		}
	case *gatewayv1.GRPCRoute:
		p = Parts{Parents: obj.Spec.ParentRefs, Hostnames: obj.Spec.Hostnames, Status: &obj.Status.RouteStatus}
		for _, rule := range obj.Spec.Rules {
			add(rule.Name, convertAll(rule.BackendRefs, func(ref gatewayv1.GRPCBackendRef) gatewayv1.BackendRef { return ref.BackendRef }))
		}
	case *gatewayv1.TLSRoute:
		p = Parts{Parents: obj.Spec.ParentRefs, Hostnames: obj.Spec.Hostnames, Status: &obj.Status.RouteStatus}
		for _, rule := range obj.Spec.Rules {
			add(rule.Name, rule.BackendRefs)
		}
	case *gatewayv1.TCPRoute:
		p = Parts{Parents: obj.Spec.ParentRefs, Status: &obj.Status.RouteStatus}
		for _, rule := range obj.Spec.Rules {
			add(rule.Name, rule.BackendRefs)
		}
	}
	return p
}

// SectionsOf returns the names of an object's listeners or rules. A Gateway or a ListenerSet may be nil.
func SectionsOf(obj client.Object) []string {
	switch obj := obj.(type) {
	case *gatewayv1.Gateway:
		return convertAll(ptr.Deref(obj, gatewayv1.Gateway{}).Spec.Listeners, func(l gatewayv1.Listener) string { return string(l.Name) })
	case *gatewayv1.ListenerSet:
		return convertAll(ptr.Deref(obj, gatewayv1.ListenerSet{}).Spec.Listeners, func(l gatewayv1.ListenerEntry) string { return string(l.Name) })
	}
	return PartsOf(obj).Rules
}

// ParentKey returns the object that a parentRef of a route in a namespace names.
func ParentKey(ref gatewayv1.ParentReference, namespace string) Key {
	return Key{ptr.Deref((*Kind)(ref.Kind), KindGateway), namespaceOr(ref.Namespace, Key{Namespace: namespace}), string(ref.Name)}
}

// PortOf returns the port that a backend of an Ingress names.
func PortOf(backend *networkingv1.IngressServiceBackend) intstr.IntOrString {
	if backend.Port.Name != "" {
		return intstr.FromString(backend.Port.Name)
	}
	return intstr.FromInt32(backend.Port.Number)
}
