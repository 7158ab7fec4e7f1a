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

// +kubebuilder:webhook:name=connector.proxy.tailscale.com,path=/validate-proxy-tailscale-com-v1alpha1-connector,groups=proxy.tailscale.com,versions=v1alpha1,resources=connectors,mutating=false,failurePolicy=fail,sideEffects=None,verbs=create;update,admissionReviewVersions=v1,serviceName=tailnet-operator-webhook-service,serviceNamespace=tailnet-operator-system
// +kubebuilder:webhook:name=connector.tailscale.com,path=/validate-tailscale-com-v1alpha1-connector,groups=tailscale.com,versions=v1alpha1,resources=connectors,mutating=false,failurePolicy=fail,sideEffects=None,verbs=create;update,admissionReviewVersions=v1,serviceName=tailnet-operator-webhook-service,serviceNamespace=tailnet-operator-system

// SetupConnectorWebhookWithManager registers the webhooks of Connector.
func SetupConnectorWebhookWithManager(mgr ctrl.Manager) error {
	return errors.Join(
		specValidator(validation.CheckConnector, func(c *proxyv1alpha1.Connector) *proxyv1alpha1.ConnectorSpec { return &c.Spec }).
			Register(mgr, &proxyv1alpha1.Connector{}),
		specValidator(validation.CheckConnector, func(c *compatv1alpha1.Connector) *proxyv1alpha1.ConnectorSpec { return &c.Spec }).
			Register(mgr, &compatv1alpha1.Connector{}),
	)
}
