// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package v1alpha1

import (
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"

	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/validation"
)

// +kubebuilder:webhook:name=tailnet.proxy.tailscale.com,path=/validate-proxy-tailscale-com-v1alpha1-tailnet,groups=proxy.tailscale.com,versions=v1alpha1,resources=tailnets,mutating=false,failurePolicy=fail,sideEffects=None,verbs=create;update,admissionReviewVersions=v1,serviceName=tailnet-operator-webhook-service,serviceNamespace=tailnet-operator-system
// +kubebuilder:webhook:name=tailnet.tailscale.com,path=/validate-tailscale-com-v1alpha1-tailnet,groups=tailscale.com,versions=v1alpha1,resources=tailnets,mutating=false,failurePolicy=fail,sideEffects=None,verbs=create;update,admissionReviewVersions=v1,serviceName=tailnet-operator-webhook-service,serviceNamespace=tailnet-operator-system

// SetupTailnetWebhookWithManager registers the webhooks of Tailnet.
func SetupTailnetWebhookWithManager(mgr ctrl.Manager) error {
	return errors.Join(
		specValidator(validation.CheckTailnet, func(t *proxyv1alpha1.Tailnet) *proxyv1alpha1.TailnetSpec { return &t.Spec }).
			Register(mgr, &proxyv1alpha1.Tailnet{}),
		specValidator(validation.CheckTailnet, func(t *compatv1alpha1.Tailnet) *proxyv1alpha1.TailnetSpec { return &t.Spec }).
			Register(mgr, &compatv1alpha1.Tailnet{}),
	)
}
