// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package v1alpha1 validates DNSConfigs, in both the dns.tailscale.com and the tailscale.com API group.
package v1alpha1

import (
	"context"
	"errors"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
	dnsv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/dns/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/validation"
	"github.com/tailnet-operator/tailnet-operator/internal/webhook"
)

// +kubebuilder:webhook:name=dnsconfig.dns.tailscale.com,path=/validate-dns-tailscale-com-v1alpha1-dnsconfig,groups=dns.tailscale.com,versions=v1alpha1,resources=dnsconfigs,mutating=false,failurePolicy=fail,sideEffects=None,verbs=create;update,admissionReviewVersions=v1,serviceName=tailnet-operator-webhook-service,serviceNamespace=tailnet-operator-system
// +kubebuilder:webhook:name=dnsconfig.tailscale.com,path=/validate-tailscale-com-v1alpha1-dnsconfig,groups=tailscale.com,versions=v1alpha1,resources=dnsconfigs,mutating=false,failurePolicy=fail,sideEffects=None,verbs=create;update,admissionReviewVersions=v1,serviceName=tailnet-operator-webhook-service,serviceNamespace=tailnet-operator-system

// SetupDNSConfigWebhookWithManager registers the webhooks of DNSConfig.
func SetupDNSConfigWebhookWithManager(mgr ctrl.Manager, clusterDomain string) error {
	live := mgr.GetAPIReader()
	return errors.Join(
		validator(live, clusterDomain, func(c *dnsv1alpha1.DNSConfig) (*dnsv1alpha1.DNSConfigSpec, *dnsv1alpha1.NameserverStatus) {
			return &c.Spec, c.Status.Nameserver
		}).Register(mgr, &dnsv1alpha1.DNSConfig{}),
		validator(live, clusterDomain, func(c *compatv1alpha1.DNSConfig) (*dnsv1alpha1.DNSConfigSpec, *dnsv1alpha1.NameserverStatus) {
			return &c.Spec, c.Status.Nameserver
		}).Register(mgr, &compatv1alpha1.DNSConfig{}),
	)
}

func validator[T client.Object](
	live client.Reader, clusterDomain string, parts func(T) (*dnsv1alpha1.DNSConfigSpec, *dnsv1alpha1.NameserverStatus),
) webhook.Validator[T, *dnsv1alpha1.DNSConfigSpec] {
	return webhook.Validator[T, *dnsv1alpha1.DNSConfigSpec]{
		Part: func(config T) *dnsv1alpha1.DNSConfigSpec {
			spec, _ := parts(config)
			return spec
		},
		Check: func(ctx context.Context, config T) ([]string, field.ErrorList) {
			spec, nameserver := parts(config)
			findings := validation.CheckDNSConfig(spec, ptr.Deref(nameserver, dnsv1alpha1.NameserverStatus{}).IP, clusterDomain)
			if request, _ := admission.RequestFromContext(ctx); request.Operation == admissionv1.Create {
				findings.Errors = append(findings.Errors, checkAlone(ctx, live, config.GetName())...)
			}
			return findings.Warnings.Messages(), findings.Errors
		},
	}
}

// checkAlone rejects a second DNSConfig. A DNSConfig of the same name in the other API group is its
// twin or its original, and is allowed.
func checkAlone(ctx context.Context, live client.Reader, name string) field.ErrorList {
	path := field.NewPath("metadata", "name")
	for _, kind := range []client.ObjectList{&dnsv1alpha1.DNSConfigList{}, &compatv1alpha1.DNSConfigList{}} {
		others, err := kube.Items(ctx, live, kind)
		if err != nil && !apimeta.IsNoMatchError(err) {
			return field.ErrorList{field.InternalError(path, err)}
		}
		for _, other := range others {
			if other.GetName() != name && other.GetDeletionTimestamp().IsZero() {
				return field.ErrorList{field.Forbidden(path, fmt.Sprintf("a cluster can have only one DNSConfig, and %q exists; edit that one", other.GetName()))}
			}
		}
	}
	return nil
}
