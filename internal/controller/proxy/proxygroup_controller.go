// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy

import (
	"cmp"
	"context"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// +kubebuilder:rbac:groups=proxy.tailscale.com,resources=proxygroups,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=proxy.tailscale.com,resources=proxygroups/status,verbs=patch

var proxyGroupReady = verdict.Alias{
	Type:    proxyv1alpha1.ConditionProxyGroupReady,
	Ready:   proxyv1alpha1.ReasonProxyGroupReady,
	Pending: proxyv1alpha1.ReasonProxyGroupCreating,
	Invalid: meta.ReasonProxyGroupInvalid,
	Failed:  proxyv1alpha1.ReasonProxyGroupCreationFailed,
}

// ProxyGroupReconciler runs the fleet of a ProxyGroup. Other controllers put traffic on it.
type ProxyGroupReconciler struct {
	Client kube.Client
	Fleets *fleet.Engine

	events *kube.Announcer
}

// SetupWithManager registers the controller.
func (r *ProxyGroupReconciler) SetupWithManager(mgr ctrl.Manager) error {
	r.events = kube.NewAnnouncer(r.Client)
	dependents, err := kube.IndexDependents(mgr, &proxyv1alpha1.ProxyGroupList{}, "needs", func(group *proxyv1alpha1.ProxyGroup) []kube.Ref {
		return r.Fleets.Needs(group.Spec.ProxyClass, group.Spec.Tailnet)
	})
	if err != nil {
		return err
	}
	pass, err := kube.UnlessRival(mgr, &proxyv1alpha1.ProxyGroup{}, r.events, r.reconcile)
	if err != nil {
		return err
	}
	b := ctrl.NewControllerManagedBy(mgr).
		Named("proxygroup").
		WithOptions(kube.ControllerOptions()).
		For(&proxyv1alpha1.ProxyGroup{})
	return r.Fleets.Watch(r.Fleets.WatchNodes(b, dependents), workload.OwnerGroup, dependents).Complete(pass)
}

func (r *ProxyGroupReconciler) reconcile(ctx context.Context, req ctrl.Request) error {
	owner := workload.GroupOwner(req.Name)
	group, err := kube.Find[proxyv1alpha1.ProxyGroup](ctx, r.Client, "", req.Name)
	if err != nil {
		return err
	}
	if group == nil {
		r.events.Forget(req.NamespacedName)
		return release(ctx, r.Fleets, owner, nil)
	}

	findings := intent.CheckGroup(&group.Spec)
	hold := findings.Err()
	if !group.DeletionTimestamp.IsZero() {
		if hold = release(ctx, r.Fleets, owner, group); hold == nil {
			return r.Client.SetFinalizer(ctx, group, proxyv1alpha1.Finalizer, false)
		}
	}
	out := provision(ctx, r.Client, r.Fleets, group, groupSpec(group), hold)
	if kube.IsStale(out.err) {
		return out.err
	}
	v := verdict.Of(out.err)
	r.events.Announce(ctx, group, v, append(findings.Warnings, out.warnings...))
	return cmp.Or(r.Client.UpdateStatus(ctx, group, func() { setGroupStatus(group, v, out.fleet) }), out.err)
}

func groupSpec(group *proxyv1alpha1.ProxyGroup) fleet.Spec {
	role := workload.IngressGroup()
	if group.Spec.Type == proxyv1alpha1.ProxyGroupEgress {
		role = workload.EgressGroup()
	}
	// With no OwnerUID, a group that is restored from a backup keeps its devices.
	return fleet.Spec{
		Owner:    workload.GroupOwner(group.Name),
		Role:     role,
		Replicas: intent.Replicas(group),
		Hostname: func(ordinal int32) string { return intent.ReplicaHostname(group, ordinal) },
		Tags:     intent.Tags(group.Spec.Tags),
		Class:    group.Spec.ProxyClass,
		Tailnet:  group.Spec.Tailnet,
	}
}

func setGroupStatus(group *proxyv1alpha1.ProxyGroup, v verdict.Verdict, seen *fleet.Fleet) {
	status := &group.Status
	status.FleetStatus = fleetStatus(workload.GroupOwner(group.Name), seen, proxyconfig.Report.Hostname)
	if seen.Plan != nil {
		status.Networking = seen.Plan.Mode()
	}
	v.Record(&status.Status, group.Generation)
	proxyGroupReady.Set(&status.Conditions, v, group.Generation)

	available := verdict.OK(proxyv1alpha1.ReasonProxyGroupAvailable, "%d of %d replicas are ready", status.ReadyReplicas, intent.Replicas(group))
	if status.ReadyReplicas == 0 {
		available.State, available.Reason = verdict.Progressing, proxyv1alpha1.ReasonProxyGroupCreating
	}
	available.SetCondition(&status.Conditions, proxyv1alpha1.ConditionProxyGroupAvailable, group.Generation)
}
