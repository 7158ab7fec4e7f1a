// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package specs

import (
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
)

// GatewayClass returns one that has the name of the ProxyGroup that it leads to.
func GatewayClass(group string) *gatewayv1.GatewayClass {
	return &gatewayv1.GatewayClass{ObjectMeta: metav1.ObjectMeta{Name: group}, Spec: gatewayv1.GatewayClassSpec{
		ControllerName: haingressv1alpha1.GatewayController,
		ParametersRef:  &gatewayv1.ParametersReference{Group: gatewayv1.Group(proxyv1alpha1.GroupVersion.Group), Kind: "ProxyGroup", Name: group},
	}}
}

// Gateway returns one with an HTTP listener named "http".
func Gateway(namespace, name, class string) *gatewayv1.Gateway {
	return &gatewayv1.Gateway{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: gatewayv1.GatewaySpec{
		GatewayClassName: gatewayv1.ObjectName(class), Listeners: []gatewayv1.Listener{Listener("http", gatewayv1.HTTPProtocolType, 80)},
	}}
}

// Listener returns one that takes routes from all namespaces.
func Listener(name gatewayv1.SectionName, protocol gatewayv1.ProtocolType, port gatewayv1.PortNumber) gatewayv1.Listener {
	return gatewayv1.Listener{
		Name: name, Protocol: protocol, Port: port,
		AllowedRoutes: &gatewayv1.AllowedRoutes{Namespaces: &gatewayv1.RouteNamespaces{From: new(gatewayv1.NamespacesFromAll)}},
	}
}

// HTTPSListener returns one named "https", with the certificate in a Secret.
func HTTPSListener(secret string) gatewayv1.Listener {
	l := Listener("https", gatewayv1.HTTPSProtocolType, 443)
	l.TLS = &gatewayv1.ListenerTLSConfig{CertificateRefs: []gatewayv1.SecretObjectReference{{Name: gatewayv1.ObjectName(secret)}}}
	return l
}

// On returns the part of a route's spec that attaches it to a Gateway.
func On(parent *gatewayv1.Gateway) gatewayv1.CommonRouteSpec {
	return gatewayv1.CommonRouteSpec{ParentRefs: []gatewayv1.ParentReference{
		{Namespace: new(gatewayv1.Namespace(parent.Namespace)), Name: gatewayv1.ObjectName(parent.Name)},
	}}
}

// BackendRef returns a port of a Service.
func BackendRef(service string, port gatewayv1.PortNumber) gatewayv1.BackendRef {
	return gatewayv1.BackendRef{BackendObjectReference: gatewayv1.BackendObjectReference{Name: gatewayv1.ObjectName(service), Port: &port}}
}

// HTTPRoute returns one that sends all requests to port 80 of the Service "web".
func HTTPRoute(namespace, name string, parent *gatewayv1.Gateway, hostnames ...gatewayv1.Hostname) *gatewayv1.HTTPRoute {
	return &gatewayv1.HTTPRoute{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: gatewayv1.HTTPRouteSpec{
		CommonRouteSpec: On(parent), Hostnames: hostnames,
		Rules: []gatewayv1.HTTPRouteRule{{BackendRefs: []gatewayv1.HTTPBackendRef{{BackendRef: BackendRef("web", 80)}}}},
	}}
}

// AccessPolicy returns one with one target.
func AccessPolicy(namespace, name string, target haingressv1alpha1.TargetRef, allow ...haingressv1alpha1.Callers) *haingressv1alpha1.AccessPolicy {
	return &haingressv1alpha1.AccessPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       haingressv1alpha1.AccessPolicySpec{TargetRefs: []haingressv1alpha1.TargetRef{target}, Allow: allow},
	}
}

// IngressClass returns one whose Ingresses become routes of a Gateway.
func IngressClass(name string, parent *gatewayv1.Gateway) *networkingv1.IngressClass {
	return &networkingv1.IngressClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: networkingv1.IngressClassSpec{
		Controller: intent.IngressController,
		Parameters: &networkingv1.IngressClassParametersReference{
			APIGroup: new(gatewayv1.GroupName), Kind: "Gateway", Name: parent.Name,
			Scope: new(networkingv1.IngressClassParametersReferenceScopeNamespace), Namespace: &parent.Namespace,
		},
	}}
}
