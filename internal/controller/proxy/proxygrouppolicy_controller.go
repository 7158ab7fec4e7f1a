// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy

import (
	"context"
	"fmt"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/tenancy"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// +kubebuilder:rbac:groups=proxy.tailscale.com,resources=proxygrouppolicies,verbs=get;list;watch
// +kubebuilder:rbac:groups=proxy.tailscale.com,resources=proxygrouppolicies/status,verbs=patch
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=validatingadmissionpolicies;validatingadmissionpolicybindings,resourceNames=tailnet-operator-tenancy,verbs=get;list;watch;create;patch;delete

// probeRetry is how often to ask whether the API server has loaded a new policy, which takes it up to a second.
const probeRetry = 300 * time.Millisecond

// ProxyGroupPolicyReconciler writes the ValidatingAdmissionPolicy that enforces all ProxyGroupPolicies.
type ProxyGroupPolicyReconciler struct {
	Client   owned.Client
	Settings tenancy.Settings
}

// SetupWithManager registers the controller.
func (r *ProxyGroupPolicyReconciler) SetupWithManager(mgr ctrl.Manager) error {
	enqueue := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request {
		return []ctrl.Request{{NamespacedName: types.NamespacedName{Name: tenancy.Name}}}
	})
	return ctrl.NewControllerManagedBy(mgr).
		Named("proxygrouppolicy").
		WithOptions(reconciler.Options()).
		Watches(&proxyv1alpha1.ProxyGroupPolicy{}, enqueue).
		Watches(&admissionv1.ValidatingAdmissionPolicy{}, enqueue).
		Watches(&admissionv1.ValidatingAdmissionPolicyBinding{}, enqueue).
		Complete(reconciler.New(r.reconcile))
}

func (r *ProxyGroupPolicyReconciler) reconcile(ctx context.Context, _ ctrl.Request) (verdict.Verdict, error) {
	var policies proxyv1alpha1.ProxyGroupPolicyList
	if err := r.Client.List(ctx, &policies); err != nil {
		return verdict.Verdict{}, fmt.Errorf("list ProxyGroupPolicies: %w", err)
	}
	limits := map[string]tenancy.Limits{}
	for _, policy := range policies.Items {
		limits[policy.Namespace] = limits[policy.Namespace].With(&policy.Spec)
	}
	if len(limits) == 0 {
		return verdict.Verdict{}, kube.FirstError(r.Client.RemoveGenerated(ctx, tenancy.Binding()), r.Client.RemoveGenerated(ctx, r.Settings.Policy(nil)))
	}

	failure := r.Client.Converge(ctx, r.Settings.Policy(limits))
	if failure == nil {
		failure = r.Client.Converge(ctx, tenancy.Binding())
	}
	if kube.IsStale(failure) {
		return verdict.Verdict{}, failure
	}
	unenforced := kube.All(kube.OldestFirst(policies.Items), func(policy *proxyv1alpha1.ProxyGroupPolicy) error {
		v := r.judge(ctx, policy, limits[policy.Namespace], failure)
		err := r.Client.UpdateStatus(ctx, policy, func() { v.Record(&policy.Status.Status, policy.Generation) })
		if err != nil || v.IsReady() {
			return err
		}
		return v
	})
	if err := kube.FirstError(unenforced, failure); err != nil {
		return verdict.Verdict{}, err
	}
	return verdict.OK(meta.ReasonEnforced, "all ProxyGroupPolicies are enforced"), nil
}

// judge returns Ready for a policy only once the API server has been seen to enforce its namespace's limits.
func (r *ProxyGroupPolicyReconciler) judge(
	ctx context.Context, policy *proxyv1alpha1.ProxyGroupPolicy, limits tenancy.Limits, failure error,
) verdict.Verdict {
	enforced := verdict.OK(meta.ReasonEnforced, "this namespace may use %s", limits)
	if failure == nil && verdict.Recorded(policy.Status.Status) == enforced {
		return enforced
	}
	refusal := r.Client.Create(ctx, tenancy.Probe(policy.Namespace), client.DryRunAll)
	switch {
	case refusal != nil && strings.Contains(refusal.Error(), limits.Digest()):
		return enforced
	case failure != nil:
		return verdict.Of(failure)
	}
	// The interval grows with the wait, which never ends in a terminating namespace or if the API server enforces no policies.
	pending := verdict.Wait(meta.ReasonConfigPending, "waiting for the API server to load ValidatingAdmissionPolicy %q", tenancy.Name)
	if ready := apimeta.FindStatusCondition(policy.Status.Conditions, meta.ConditionReady); ready != nil && ready.Status != metav1.ConditionTrue {
		return pending.Retry(min(probeRetry+time.Since(ready.LastTransitionTime.Time)/10, time.Minute))
	}
	return pending.Retry(probeRetry)
}
