// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package v1alpha1

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyclass"
	"github.com/tailnet-operator/tailnet-operator/internal/validation"
	"github.com/tailnet-operator/tailnet-operator/internal/webhook"
)

// +kubebuilder:webhook:name=proxygroup.proxy.tailscale.com,path=/validate-proxy-tailscale-com-v1alpha1-proxygroup,groups=proxy.tailscale.com,versions=v1alpha1,resources=proxygroups,mutating=false,failurePolicy=fail,sideEffects=None,verbs=create;update,admissionReviewVersions=v1,serviceName=tailnet-operator-webhook-service,serviceNamespace=tailnet-operator-system
// +kubebuilder:webhook:name=proxygroup.tailscale.com,path=/validate-tailscale-com-v1alpha1-proxygroup,groups=tailscale.com,versions=v1alpha1,resources=proxygroups,mutating=false,failurePolicy=fail,sideEffects=None,verbs=create;update,admissionReviewVersions=v1,serviceName=tailnet-operator-webhook-service,serviceNamespace=tailnet-operator-system

// SetupProxyGroupWebhookWithManager registers the webhooks of ProxyGroup.
func SetupProxyGroupWebhookWithManager(mgr ctrl.Manager, defaultClass string, opts intent.Options) error {
	classes := classChecker{reader: mgr.GetClient(), defaultClass: defaultClass}
	return errors.Join(
		groupValidator(classes, opts, func(g *proxyv1alpha1.ProxyGroup) *proxyv1alpha1.ProxyGroupSpec { return &g.Spec }).
			Register(mgr, &proxyv1alpha1.ProxyGroup{}),
		groupValidator(classes, opts, func(g *compatv1alpha1.ProxyGroup) *proxyv1alpha1.ProxyGroupSpec { return &g.Spec }).
			Register(mgr, &compatv1alpha1.ProxyGroup{}),
	)
}

// groupPart is what the webhook looks at. The annotations are there as their warnings, since the operator writes some of them.
type groupPart struct {
	Spec     *proxyv1alpha1.ProxyGroupSpec
	Warnings []string
}

// groupValidator checks a ProxyGroup's spec, and warns about its annotations.
func groupValidator[T client.Object](classes classChecker, opts intent.Options, spec func(T) *proxyv1alpha1.ProxyGroupSpec) webhook.Validator[T, groupPart] {
	part := func(group T) groupPart {
		_, warnings := intent.SharesAccount(group, spec(group).Type, intent.Options{})
		return groupPart{Spec: spec(group), Warnings: warnings.Messages()}
	}
	return webhook.Validator[T, groupPart]{
		Part: part,
		Check: func(ctx context.Context, group T) ([]string, field.ErrorList) {
			findings := validation.CheckGroup(group.GetName(), spec(group))
			findings.Warnings = append(findings.Warnings, intent.CheckRouter(spec(group), opts)...)
			return append(findings.Warnings.Messages(), part(group).Warnings...), append(findings.Errors, classes.check(ctx, spec(group))...)
		},
	}
}

type classChecker struct {
	reader       client.Reader
	defaultClass string
}

// check refuses a group whose ProxyClass has the image of another type of group. A class that is missing passes, because
// the same `kubectl apply` may be about to create it.
func (c classChecker) check(ctx context.Context, spec *proxyv1alpha1.ProxyGroupSpec) field.ErrorList {
	name := cmp.Or(spec.ProxyClass, c.defaultClass)
	class, _ := kube.Find[proxyv1alpha1.ProxyClass](ctx, c.reader, "", name)
	if class == nil {
		return nil
	}
	needed := proxyclass.Proxy
	if spec.Type == proxyv1alpha1.ProxyGroupKubeAPIServer {
		needed = proxyclass.APIServerProxy
	}
	if err := proxyclass.CheckProduct(&class.Spec, needed); err != nil {
		return field.ErrorList{field.Invalid(field.NewPath("spec", "proxyClass"), spec.ProxyClass, fmt.Sprintf("ProxyClass %q does not fit: %v", name, err))}
	}
	return nil
}
