// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"fmt"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/nginx"
)

// Preview returns the warnings about a valid AccessPolicy that is being applied: one for each target on which it would not
// be enforced. find reads an object, and reports whether it exists. A missing object gets no warning, because the same
// `kubectl apply` may be about to create it.
func Preview(policy *haingressv1alpha1.AccessPolicy, opts intent.Options, find func(client.ObjectKey, client.Object) bool) (warnings []string) {
	p := preview{opts, find}
	for _, ref := range policy.Spec.TargetRefs {
		target := Key{Kind(ref.Kind), policy.Namespace, ref.Name}
		obj := p.read(target)
		if obj == nil {
			continue
		}
		if p.isForeign(target, obj) {
			warnings = append(warnings, notEnforced(target))
		}
		for _, ref := range PartsOf(obj).Parents {
			if parent := ParentKey(ref, policy.Namespace); p.isForeign(parent, p.read(parent)) {
				warnings = append(warnings, notEnforcedOn(target, parent))
			}
		}
		if ref.SectionName != "" && !slices.Contains(SectionsOf(obj), ref.SectionName) {
			warnings = append(warnings, noSuchSection(target, ref.SectionName))
		}
	}
	return warnings
}

type preview struct {
	opts intent.Options
	find func(client.ObjectKey, client.Object) bool
}

// read returns nil for an object that is missing, or of a kind that no policy can target.
func (p preview) read(key Key) client.Object {
	obj := map[Kind]client.Object{
		KindGateway: &gatewayv1.Gateway{}, KindListenerSet: &gatewayv1.ListenerSet{}, KindIngress: &networkingv1.Ingress{},
		KindHTTPRoute: &gatewayv1.HTTPRoute{}, KindGRPCRoute: &gatewayv1.GRPCRoute{}, KindTLSRoute: &gatewayv1.TLSRoute{}, KindTCPRoute: &gatewayv1.TCPRoute{},
	}[key.Kind]
	if obj == nil || !p.find(client.ObjectKey{Namespace: key.Namespace, Name: key.Name}, obj) {
		return nil
	}
	return obj
}

// isForeign reports whether it is certain that no router serves an object, which may be nil.
func (p preview) isForeign(key Key, obj client.Object) bool {
	switch obj := obj.(type) {
	case nil:
		return key.Kind != KindGateway && key.Kind != KindListenerSet
	case *gatewayv1.ListenerSet:
		return p.isForeign(OfListenerSet(obj), p.read(OfListenerSet(obj)))
	case *gatewayv1.Gateway:
		var class gatewayv1.GatewayClass
		return p.find(client.ObjectKey{Name: string(obj.Spec.GatewayClassName)}, &class) && !IsOurs(&class)
	case *networkingv1.Ingress:
		var class networkingv1.IngressClass
		name := intent.ClassOf(obj)
		exists := p.find(client.ObjectKey{Name: name}, &class)
		_, leads := intent.GatewayOf(&class, p.opts)
		return !leads && (exists || name == "" || name == p.opts.IngressClass)
	}
	return len(PartsOf(obj).Parents) == 0
}

// CheckIngress returns the warnings about the annotations of an Ingress whose class leads to a Gateway.
func CheckIngress(ing *networkingv1.Ingress, opts intent.Options) []string {
	settings := nginx.Parse(ing.Annotations)
	warnings := slices.Concat(settings.Warnings, intent.CheckIngressOnGateway(ing)).Messages()
	if settings.Refusal != nil {
		warnings = append(warnings, fmt.Sprint("the Ingress is not served: ", settings.Refusal))
	}
	if !opts.GatewayAPI {
		warnings = append(warnings, "the Ingress is not served: "+intent.NeedsGatewayAPI)
	}
	return warnings
}

// notEnforced says that a policy does nothing for a target which exists, and which no router serves.
func notEnforced(target Key) string {
	fix := "attach it to a Gateway of this operator"
	switch target.Kind {
	case KindIngress:
		fix = "give it an IngressClass whose parameters name a Gateway"
	case KindGateway:
		fix = "give it a GatewayClass with the controllerName " + haingressv1alpha1.GatewayController
	}
	return target.Describe() + " is NOT protected, because no router serves it; " + fix
}

func notEnforcedOn(target, parent Key) string {
	return fmt.Sprintf("%s is NOT protected on its parent %s, which this operator does not serve; remove that parentRef", target.Describe(), parent.Describe())
}

func noSuchSection(target Key, section string) string {
	return fmt.Sprintf("%s has no listener or rule named %q, so all of its traffic is refused; correct the sectionName", target.Describe(), section)
}
