// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package intent

import (
	"cmp"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/names"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// NeedsGatewayAPI is the cause and the fix of everything that fails without Options.GatewayAPI.
const NeedsGatewayAPI = "the operator was installed without Gateway API; add the kustomize component gateway-api, or set the chart's gatewayAPI.enabled"

// CheckRouter warns of a ProxyGroup whose routers would have nothing to serve.
func CheckRouter(spec *proxyv1alpha1.ProxyGroupSpec, opts Options) verdict.Warnings {
	var c Checker
	if spec.Router != nil && !opts.GatewayAPI {
		c.Warn(specPath.Child("router"), "gets no new routes, and goes on serving any that it had: %s", NeedsGatewayAPI)
	}
	return c.Warnings
}

// ParseGateway reads the annotations of a Gateway into the spec of its TailscaleService, which has no listeners yet. Its
// group is empty if the GatewayClass is to decide.
func ParseGateway(gateway metav1.Object) (haingressv1alpha1.TailscaleServiceSpec, Findings) {
	r := &reader{obj: gateway}
	r.checkKeys("a Gateway", []Key{KeyHostname, KeyTags, KeyProxyGroup})
	proxy := r.proxy(cmp.Or(r.hostname(), names.Hostname(gateway.GetNamespace()+"-"+gateway.GetName())))
	return proxy.spec(), r.Findings
}

// ClassOf returns the name of an Ingress's class. Manifests that were written for ingress-nginx often give it only in
// the old annotation.
func ClassOf(ing *networkingv1.Ingress) string {
	return ptr.Deref(ing.Spec.IngressClassName, ing.Annotations[legacyClassAnnotation])
}

// GatewayOf returns the Gateway whose routes the Ingresses of a class become, if there is one. class may be nil. The
// namespace is empty if the class fails to give it.
func GatewayOf(class *networkingv1.IngressClass, opts Options) (types.NamespacedName, bool) {
	if class == nil || class.Name == opts.IngressClass || class.Spec.Controller != IngressController {
		return types.NamespacedName{}, false
	}
	parameters := class.Spec.Parameters
	if parameters == nil || parameters.Kind != "Gateway" || ptr.Deref(parameters.APIGroup, gatewayv1.GroupName) != gatewayv1.GroupName {
		return types.NamespacedName{}, false
	}
	return types.NamespacedName{Namespace: ptr.Deref(parameters.Namespace, ""), Name: parameters.Name}, true
}

// CheckIngressOnGateway warns about the operator's annotations on an Ingress whose class leads to a Gateway.
func CheckIngressOnGateway(ing *networkingv1.Ingress) verdict.Warnings {
	r := &reader{obj: ing}
	r.checkKeys("an Ingress", ingressKeys)
	r.noEffect("the Ingress's class leads to a Gateway, whose own settings apply", ingressKeys...)
	return r.Warnings
}
