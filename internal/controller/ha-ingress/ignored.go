// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/routing"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// ignoredOnBackends returns the warnings about settings of the backend Services of an Ingress.
func (c *Controllers) ignoredOnBackends(ctx context.Context, namespace string, want intent.Ingress) verdict.Warnings {
	services, _ := kube.Services(ctx, c.Client, namespace, want.BackendServices()) // A cached read does not fail.
	return want.CheckBackends(services)
}

// ignoredOnBackendsOf returns the same for a TailscaleService. One that was generated has none: its Ingress or Service shows them.
func (c *Controllers) ignoredOnBackendsOf(ctx context.Context, ts *haingressv1alpha1.TailscaleService) verdict.Warnings {
	if workload.ParentOf(ts).Kind != "" {
		return nil
	}
	services, _ := kube.Services(ctx, c.Client, ts.Namespace, routing.BackendServices(&ts.Spec)) // A cached read does not fail.
	return intent.CheckBackendsOf(&ts.Spec, services)
}

// watchBackends queues an Ingress on a group when one of its backend Services changes.
func (c *Controllers) watchBackends(mgr ctrl.Manager, b *builder.Builder) error {
	dependents, err := kube.IndexDependents(mgr, &networkingv1.IngressList{}, "ingress-group-backends", func(ing *networkingv1.Ingress) []kube.Ref {
		if intent.GroupOf(ing) == "" {
			return nil
		}
		want, _ := intent.ParseIngress(ing, c.Intent)
		var backends []kube.Ref
		for _, name := range want.BackendServices() {
			backends = append(backends, kube.RefTo[corev1.Service](ing.Namespace, name))
		}
		return backends
	})
	b.Watches(&corev1.Service{}, dependents.Enqueue())
	return err
}
