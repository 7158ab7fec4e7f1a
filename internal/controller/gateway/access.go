// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/pause"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
	"github.com/tailnet-operator/tailnet-operator/internal/validation"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// accessReconciler keeps the identity with which the routers of a group read their table. It removes that and the table
// after the last router. Its key is the group's name.
type accessReconciler struct{ *Controllers }

func (r *accessReconciler) setup(mgr ctrl.Manager) error {
	pass, err := pause.Guard(mgr, nil, nil,
		reconciler.ReportProblems(r.Client, reconciler.Itself(r.Client, &proxyv1alpha1.ProxyGroup{}), reconciler.WithoutVerdict(r.reconcile)))
	if err != nil {
		return err
	}
	group, never := r.Fleets.EnqueueOwner(workload.OwnerGroup), func(event.UpdateEvent) bool { return false }
	ours := predicate.NewPredicateFuncs(workload.IsForRouters)
	return ctrl.NewControllerManagedBy(mgr).
		Named("router-access").
		WithOptions(reconciler.Options()).
		For(&proxyv1alpha1.ProxyGroup{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&appsv1.StatefulSet{}, group, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&corev1.Pod{}, group, builder.WithPredicates(predicate.Funcs{UpdateFunc: never})).
		Watches(&corev1.ServiceAccount{}, group, builder.WithPredicates(ours)).
		Watches(&rbacv1.Role{}, group, builder.WithPredicates(ours)).
		Watches(&rbacv1.RoleBinding{}, group, builder.WithPredicates(ours)).
		Watches(&corev1.Secret{}, group, builder.WithPredicates(ours, predicate.Funcs{UpdateFunc: never})).
		Watches(&corev1.ConfigMap{}, group, builder.WithPredicates(ours, predicate.Funcs{UpdateFunc: never})).
		Complete(pass)
}

func (r *accessReconciler) reconcile(ctx context.Context, req ctrl.Request) error {
	group, err := kube.Find[proxyv1alpha1.ProxyGroup](ctx, r.Client, "", req.Name, client.UnsafeDisableDeepCopy)
	if err != nil {
		return err
	}
	owner := workload.GroupOwner(req.Name)
	objects := owner.RouterAccess(r.Fleets.Namespace)
	if validation.CheckRouterRef(req.Name, group) == nil {
		for _, obj := range objects {
			if err := r.Client.Converge(ctx, obj); err != nil {
				return err
			}
		}
		return nil
	}

	if running, err := r.hasRouters(ctx, owner); running || err != nil {
		return err
	}
	for part := range routetable.Parts {
		objects = append(objects, owner.RouteTablePart(r.Fleets.Namespace, part))
	}
	for _, obj := range slices.Backward(objects) {
		if err := r.Client.RemoveGenerated(ctx, obj); err != nil {
			return err
		}
	}
	return nil
}

// hasRouters reports whether a router runs, or is about to. The Pods of a group that has vanished are kept for its return.
func (r *accessReconciler) hasRouters(ctx context.Context, owner workload.Owner) (bool, error) {
	set, err := kube.Find[appsv1.StatefulSet](ctx, r.Client, r.Fleets.Namespace, owner.FleetName(), client.UnsafeDisableDeepCopy)
	if err != nil || (set != nil && workload.HasRouter(&set.Spec.Template.Spec)) {
		return true, err
	}
	replicas, err := r.Fleets.Pods(ctx, owner)
	return slices.ContainsFunc(replicas, func(pod *corev1.Pod) bool { return workload.HasRouter(&pod.Spec) }), err
}
