// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package v1 warns about Ingresses and IngressClasses. It never rejects one, because they are not the operator's own kinds.
package v1

import (
	"context"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	ctrl "sigs.k8s.io/controller-runtime"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/gateway"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/webhook"
)

// +kubebuilder:webhook:name=ingress.proxy.tailscale.com,path=/validate-networking-k8s-io-v1-ingress,groups=networking.k8s.io,versions=v1,resources=ingresses,mutating=false,failurePolicy=ignore,timeoutSeconds=2,sideEffects=None,verbs=create;update,admissionReviewVersions=v1,serviceName=tailnet-operator-webhook-service,serviceNamespace=tailnet-operator-system

// SetupIngressWebhookWithManager registers the webhook of Ingress.
func SetupIngressWebhookWithManager(mgr ctrl.Manager, opts intent.Options) error {
	type written = webhook.Annotated[networkingv1.IngressSpec]
	return webhook.Validator[*networkingv1.Ingress, written]{
		Part: func(ing *networkingv1.Ingress) written {
			return written{Labels: ing.Labels, Annotations: ing.Annotations, Spec: ing.Spec}
		},
		Check: func(ctx context.Context, ing *networkingv1.Ingress) ([]string, field.ErrorList) {
			class, _ := kube.Find[networkingv1.IngressClass](ctx, mgr.GetClient(), "", intent.ClassOf(ing))
			if _, leads := intent.GatewayOf(class, opts); leads {
				return gateway.CheckIngress(ing, opts), nil
			}
			want, findings := intent.ParseIngress(ing, opts)
			services, _ := kube.Services(ctx, mgr.GetClient(), ing.Namespace, want.BackendServices()) // The controller reports what is missed here.
			wrongGroup := webhook.WrongGroup(ctx, mgr.GetClient(), want.Group, proxyv1alpha1.ProxyGroupIngress)
			return slices.Concat(findings.Messages(), want.CheckBackends(services).Messages(), wrongGroup), nil
		},
	}.Register(mgr, &networkingv1.Ingress{})
}
