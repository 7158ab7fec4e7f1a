// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyclass"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// +kubebuilder:rbac:groups=proxy.tailscale.com,resources=proxyclasses,verbs=get;list;watch
// +kubebuilder:rbac:groups=proxy.tailscale.com,resources=proxyclasses/status,verbs=patch

var proxyClassReady = verdict.Alias{
	Type:    proxyv1alpha1.ConditionProxyClassReady,
	Ready:   proxyv1alpha1.ReasonProxyClassValid,
	Invalid: meta.ReasonProxyClassInvalid,
}

// ProxyClassReconciler reports whether a class can be used. The webhook refuses invalid ones, but a class may
// predate it, or a change of the allowed registries.
type ProxyClassReconciler struct {
	Client            kube.Client
	DefaultImage      string
	AllowedRegistries proxyclass.Registries

	events *kube.Announcer
}

// SetupWithManager registers the controller.
func (r *ProxyClassReconciler) SetupWithManager(mgr ctrl.Manager) error {
	r.events = kube.NewAnnouncer(r.Client)
	return ctrl.NewControllerManagedBy(mgr).
		Named("proxyclass").
		WithOptions(kube.ControllerOptions()).
		For(&proxyv1alpha1.ProxyClass{}).
		Complete(kube.Pass(r.reconcile))
}

func (r *ProxyClassReconciler) reconcile(ctx context.Context, req ctrl.Request) error {
	class, err := kube.Find[proxyv1alpha1.ProxyClass](ctx, r.Client, "", req.Name)
	if class == nil {
		r.events.Forget(req.NamespacedName)
		return err
	}

	v := verdict.OK(meta.ReasonValid, "the class is valid")
	if errs := proxyclass.Validate(&class.Spec, r.AllowedRegistries); len(errs) > 0 {
		v = verdict.Stall(meta.ReasonInvalid, "%v", errs.ToAggregate())
	}
	r.events.Announce(ctx, class, v, proxyclass.Warn(&class.Spec, r.DefaultImage))
	return r.Client.UpdateStatus(ctx, class, func() {
		v.Record(&class.Status.Status, class.Generation)
		proxyClassReady.Set(&class.Status.Conditions, v, class.Generation)
	})
}
