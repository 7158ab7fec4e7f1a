// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package v1alpha1

import (
	"context"

	"k8s.io/apimachinery/pkg/util/validation/field"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/gateway"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/validation"
	"github.com/tailnet-operator/tailnet-operator/internal/webhook"
)

// If a policy were refused while the operator is down, the route in the same `kubectl apply` would be created without it.
// +kubebuilder:webhook:name=accesspolicy.ha-ingress.tailscale.com,path=/validate-ha-ingress-tailscale-com-v1alpha1-accesspolicy,groups=ha-ingress.tailscale.com,versions=v1alpha1,resources=accesspolicies,mutating=false,failurePolicy=ignore,sideEffects=None,verbs=create;update,admissionReviewVersions=v1,serviceName=tailnet-operator-webhook-service,serviceNamespace=tailnet-operator-system

// SetupAccessPolicyWebhookWithManager registers the webhook of AccessPolicy.
func SetupAccessPolicyWebhookWithManager(mgr ctrl.Manager, opts intent.Options) error {
	return webhook.Validator[*haingressv1alpha1.AccessPolicy, haingressv1alpha1.AccessPolicySpec]{
		Part: func(policy *haingressv1alpha1.AccessPolicy) haingressv1alpha1.AccessPolicySpec { return policy.Spec },
		Check: func(ctx context.Context, policy *haingressv1alpha1.AccessPolicy) ([]string, field.ErrorList) {
			findings := validation.CheckAccessPolicy(&policy.Spec)
			warnings := findings.Warnings.Messages()
			switch {
			case len(findings.Errors) > 0:
			case !opts.GatewayAPI:
				warnings = append(warnings, gateway.WithoutGatewayAPI(policy).Verdict.Message)
			default:
				warnings = append(warnings, gateway.Preview(policy, opts, cachedIn(ctx, mgr.GetClient()))...)
			}
			return warnings, findings.Errors
		},
	}.Register(mgr, &haingressv1alpha1.AccessPolicy{})
}

// cachedIn returns a function that reads one object. What cannot be read counts as missing, and the controller reports it.
func cachedIn(ctx context.Context, cache client.Reader) func(client.ObjectKey, client.Object) bool {
	return func(key client.ObjectKey, into client.Object) bool {
		return cache.Get(ctx, key, into, client.UnsafeDisableDeepCopy) == nil
	}
}
