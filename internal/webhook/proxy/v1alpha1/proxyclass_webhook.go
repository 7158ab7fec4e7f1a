// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package v1alpha1 validates the kinds of the proxy.tailscale.com API group, and the same kinds in tailscale.com.
package v1alpha1

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/util/validation/field"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyclass"
	"github.com/tailnet-operator/tailnet-operator/internal/webhook"
)

// +kubebuilder:webhook:name=proxyclass.proxy.tailscale.com,path=/validate-proxy-tailscale-com-v1alpha1-proxyclass,groups=proxy.tailscale.com,versions=v1alpha1,resources=proxyclasses,mutating=false,failurePolicy=fail,sideEffects=None,verbs=create;update,admissionReviewVersions=v1,serviceName=tailnet-operator-webhook-service,serviceNamespace=tailnet-operator-system
// +kubebuilder:webhook:name=proxyclass.tailscale.com,path=/validate-tailscale-com-v1alpha1-proxyclass,groups=tailscale.com,versions=v1alpha1,resources=proxyclasses,mutating=false,failurePolicy=fail,sideEffects=None,verbs=create;update,admissionReviewVersions=v1,serviceName=tailnet-operator-webhook-service,serviceNamespace=tailnet-operator-system

// SetupProxyClassWebhookWithManager registers the webhooks of ProxyClass.
func SetupProxyClassWebhookWithManager(mgr ctrl.Manager, defaultImage string, allowed proxyclass.Registries) error {
	return errors.Join(
		classValidator(defaultImage, allowed, func(c *proxyv1alpha1.ProxyClass) *proxyv1alpha1.ProxyClassSpec { return &c.Spec }).
			Register(mgr, &proxyv1alpha1.ProxyClass{}),
		classValidator(defaultImage, allowed, func(c *compatv1alpha1.ProxyClass) *proxyv1alpha1.ProxyClassSpec { return &c.Spec }).
			Register(mgr, &compatv1alpha1.ProxyClass{}),
	)
}

func classValidator[T client.Object](
	defaultImage string, allowed proxyclass.Registries, spec func(T) *proxyv1alpha1.ProxyClassSpec,
) webhook.Validator[T, *proxyv1alpha1.ProxyClassSpec] {
	return webhook.Validator[T, *proxyv1alpha1.ProxyClassSpec]{
		Part: spec,
		Check: func(_ context.Context, class T) ([]string, field.ErrorList) {
			return proxyclass.Warn(spec(class), defaultImage).Messages(), proxyclass.Validate(spec(class), allowed)
		},
	}
}
