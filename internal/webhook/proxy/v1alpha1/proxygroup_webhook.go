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

// +kubebuilder:webhook:name=proxygroup.proxy.tailscale.com,path=/validate-proxy-tailscale-com-v1alpha1-proxygroup,groups=proxy.tailscale.com,versions=v1alpha1,resources=proxygroups,mutating=false,failurePolicy=fail,sideEffects=None,verbs=create;update,admissionReviewVersions=v1,serviceName=tailnet-operator-webhook-service,serviceNamespace=tailnet-operator-system
// +kubebuilder:webhook:name=proxygroup.tailscale.com,path=/validate-tailscale-com-v1alpha1-proxygroup,groups=tailscale.com,versions=v1alpha1,resources=proxygroups,mutating=false,failurePolicy=fail,sideEffects=None,verbs=create;update,admissionReviewVersions=v1,serviceName=tailnet-operator-webhook-service,serviceNamespace=tailnet-operator-system

// SetupProxyGroupWebhookWithManager registers the webhooks of ProxyGroup.
func SetupProxyGroupWebhookWithManager(mgr ctrl.Manager) error {
	return errors.Join(
		specValidator(validation.CheckGroup, func(g *proxyv1alpha1.ProxyGroup) *proxyv1alpha1.ProxyGroupSpec { return &g.Spec }).
			Register(mgr, &proxyv1alpha1.ProxyGroup{}),
		specValidator(validation.CheckGroup, func(g *compatv1alpha1.ProxyGroup) *proxyv1alpha1.ProxyGroupSpec { return &g.Spec }).
			Register(mgr, &compatv1alpha1.ProxyGroup{}),
	)
}
