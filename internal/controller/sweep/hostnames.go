// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package sweep

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/hostnames"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/pause"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// HostnameRecorder is the controller that records which namespace has each hostname. It has one key, so that a burst of
// changes shares its writes.
type HostnameRecorder struct {
	Fleets *fleet.Engine

	limiter reconciler.RebuildLimiter
}

// SetupWithManager registers the controller.
func (r *HostnameRecorder) SetupWithManager(mgr ctrl.Manager) error {
	r.limiter.Unhurried = true
	pass, err := pause.Guard(mgr, nil, nil, r.reconcile)
	if err != nil {
		return err
	}
	enqueue := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request {
		return []ctrl.Request{{NamespacedName: types.NamespacedName{Name: hostnames.ConfigMapName}}}
	})
	useChanged := predicate.NewPredicateFuncs(func(obj client.Object) bool { return r.useOf(obj) != hostnames.Use{} })
	useChanged.UpdateFunc = func(e event.UpdateEvent) bool { return r.useOf(e.ObjectOld) != r.useOf(e.ObjectNew) }
	return ctrl.NewControllerManagedBy(mgr).
		Named("hostname-recorder").
		WithOptions(reconciler.Options()).
		Watches(&haingressv1alpha1.TailscaleService{}, enqueue, builder.WithPredicates(useChanged)).
		Watches(&corev1.Secret{}, enqueue, builder.WithPredicates(useChanged)).
		Watches(&corev1.ConfigMap{}, enqueue, builder.WithPredicates(predicate.NewPredicateFuncs(r.Fleets.Hostnames.Is))).
		Complete(pass)
}

func (r *HostnameRecorder) reconcile(ctx context.Context, req ctrl.Request) (verdict.Verdict, error) {
	delay := r.limiter.Delay(req.Name)
	if delay > 0 {
		return verdict.RetryIn(delay), nil
	}
	store := r.Fleets.Hostnames
	var uses []hostnames.Use
	for _, kind := range []client.ObjectList{&haingressv1alpha1.TailscaleServiceList{}, &corev1.SecretList{}} {
		objects, err := kube.Items(ctx, store.Client, kind, client.UnsafeDisableDeepCopy)
		if err != nil {
			return verdict.Verdict{}, fmt.Errorf("find the hostnames in use: %w", err)
		}
		for _, obj := range objects {
			if use := r.useOf(obj); use != (hostnames.Use{}) {
				uses = append(uses, use)
			}
		}
	}
	// The cache lists in no order, and a tie must always go the same way.
	slices.SortFunc(uses, func(a, b hostnames.Use) int { return cmp.Compare(a.Namespace, b.Namespace) })
	r.limiter.Resize(req.Name, len(uses))
	return verdict.OK(meta.ReasonServing, "the hostnames in use are recorded"), store.Record(ctx, uses)
}

// useOf returns the hostname that a TailscaleService has, that a single proxy reports in its state Secret, or that an API
// server proxy serves, which counts for the proxies' namespace. It returns the zero value for any other object.
func (r *HostnameRecorder) useOf(obj client.Object) hostnames.Use {
	var use hostnames.Use
	switch obj := obj.(type) {
	case *haingressv1alpha1.TailscaleService:
		use = hostnames.Use{
			Name: hostnames.Name{Tailnet: obj.Status.Tailnet, Hostname: obj.Status.Hostname}, Namespace: obj.Namespace, OnTailnet: obj.Status.Clusters > 0,
		}
	case *corev1.Secret:
		owner, ours := r.Fleets.OwnerOf(obj)
		if ours && obj.Labels[workload.LabelSecretType] == string(workload.StateSecret) && !fleet.IsCopy(obj) {
			hostname, _, _ := strings.Cut(proxyconfig.ReportedFQDN(obj.Data), ".")
			use = hostnames.Use{Name: hostnames.Name{Tailnet: fleet.TailnetOf(obj), Hostname: hostname}, Namespace: owner.Namespace, OnTailnet: true}
		}
		if ours && obj.Labels[workload.LabelSecretType] == string(workload.ConfigSecret) && !fleet.IsCopy(obj) {
			hostname := proxyconfig.ParseAPIServer(obj.Data).APIServerProxy.ServiceName.Hostname()
			use = hostnames.Use{Name: hostnames.Name{Tailnet: fleet.TailnetOf(obj), Hostname: hostname}, Namespace: obj.Namespace, OnTailnet: true}
		}
	}
	if use.Name.Hostname == "" || use.Namespace == "" {
		return hostnames.Use{}
	}
	return use
}
