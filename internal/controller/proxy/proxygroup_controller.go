// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet/containerboot"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet/k8sproxy"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/validation"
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
	Client owned.Client
	Fleets *fleet.Engine
	Intent intent.Options
	// RouterImage has /router.
	RouterImage string
	// Endpoints has the results for the groups of type kube-apiserver.
	Endpoints Endpoints

	impersonation impersonationCheck
}

// SetupWithManager registers the controller.
func (r *ProxyGroupReconciler) SetupWithManager(mgr ctrl.Manager) error {
	return (&replicated[proxyv1alpha1.ProxyGroup, *proxyv1alpha1.ProxyGroup]{
		client: r.Client, fleets: r.Fleets, ownerType: workload.OwnerGroup, list: &proxyv1alpha1.ProxyGroupList{},
		read: r.groupSpec, prepare: r.prepare, amend: r.amendAPIServer, withdraw: r.withdrawAPIServer, show: r.setStatus,
	}).setup(mgr)
}

func (r *ProxyGroupReconciler) groupSpec(group *proxyv1alpha1.ProxyGroup) (fleet.Spec, intent.Findings) {
	findings := validation.CheckGroup(group.Name, &group.Spec)
	sharesAccount, warnings := intent.SharesAccount(group, group.Spec.Type, r.Intent)
	findings.Warnings = slices.Concat(findings.Warnings, warnings, intent.CheckRouter(&group.Spec, r.Intent))
	program, role := fleet.Program(containerboot.Proxy{}), workload.IngressGroup().WithRouter(group.Spec.Router, r.RouterImage)
	switch group.Spec.Type {
	case proxyv1alpha1.ProxyGroupEgress:
		role = workload.EgressGroup()
	case proxyv1alpha1.ProxyGroupKubeAPIServer:
		program, role = k8sproxy.New(impersonates(group)), workload.APIServerGroup(impersonates(group))
	}
	return fleet.Spec{
		Program:  program,
		Role:     role.WithSharedAccount(sharesAccount),
		Replicas: intent.Replicas(group),
		Hostname: func(ordinal int32) string { return intent.ReplicaHostname(group, ordinal) },
		Tags:     intent.Tags(group.Spec.Tags),
		Class:    group.Spec.ProxyClass,
		Tailnet:  group.Spec.Tailnet,
	}, findings
}

func (r *ProxyGroupReconciler) prepare(ctx context.Context, group *proxyv1alpha1.ProxyGroup, spec *fleet.Spec) (verdict.Warnings, error) {
	if impersonates(group) {
		uid, err := r.impersonation.check(ctx, r.Client, r.Fleets.Namespace)
		if err != nil {
			return nil, err
		}
		spec.Role = spec.Role.WithAccountUID(uid)
	}
	return r.provideAccount(ctx, spec)
}

// provideAccount makes sure that the Secret of a shared ACME account exists before the Pods start, since they cannot create
// it. If someone else's Secret has the name, the group keeps an account of its own.
func (r *ProxyGroupReconciler) provideAccount(ctx context.Context, spec *fleet.Spec) (verdict.Warnings, error) {
	if !spec.Role.SharesAccount() {
		return nil, nil
	}
	desired := workload.AccountsSecret(r.Fleets.Namespace)
	// The cache has only the operator's own Secrets, and may lag.
	for _, from := range []client.Reader{r.Client, r.Client.Live} {
		secret, err := kube.Find[corev1.Secret](ctx, from, desired.Namespace, desired.Name)
		switch {
		case err != nil:
			return nil, err
		case secret == nil:
			continue
		case workload.IsAccountsSecret(secret):
			return nil, nil
		}
		spec.Role = spec.Role.WithSharedAccount(false)
		var warnings verdict.Warnings
		warnings.Add(meta.ReasonSettingIgnored, "the ACME account is not shared, because %s is not the operator's; to let the proxies use it, "+
			"run `kubectl -n %s label secret %s %s=%s --overwrite`", r.Client.Describe(secret), secret.Namespace, secret.Name, workload.LabelManagedBy, workload.ManagedBy)
		return warnings, nil
	}
	return nil, r.Client.WriteFailed(desired, r.Client.Create(ctx, desired))
}

func (r *ProxyGroupReconciler) setStatus(group *proxyv1alpha1.ProxyGroup, spec fleet.Spec, v verdict.Verdict, seen *fleet.Observed) {
	status := &group.Status
	status.FleetStatus = fleetStatus(spec.Owner, seen, proxyconfig.Report.Hostname)
	if seen.Plan != nil {
		status.Networking = seen.Plan.Mode()
	}
	v.Record(&status.Status, group.Generation)
	proxyGroupReady.Set(&status.Conditions, v, group.Generation)

	available := verdict.OK(proxyv1alpha1.ReasonProxyGroupAvailable, "%d of %d replicas are ready", status.ReadyReplicas, spec.Replicas)
	if status.ReadyReplicas == 0 {
		available.State, available.Reason = verdict.Progressing, proxyv1alpha1.ReasonProxyGroupCreating
	}
	available.SetCondition(&status.Conditions, proxyv1alpha1.ConditionProxyGroupAvailable, group.Generation)
	if isAPIServer(group) {
		r.setAPIServerStatus(group, v)
	}
}
