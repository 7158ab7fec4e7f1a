// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// +kubebuilder:rbac:groups="",resources=services,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups="",resources=services/status,verbs=patch

var proxyReady = verdict.Alias{
	Type:    proxyv1alpha1.ConditionProxyReady,
	Ready:   proxyv1alpha1.ReasonProxyCreated,
	Pending: proxyv1alpha1.ReasonProxyPending,
	Invalid: proxyv1alpha1.ReasonProxyInvalid,
	Failed:  proxyv1alpha1.ReasonProxyFailed,
}

// ServiceReconciler runs the single proxy of a Service that is exposed to the tailnet, or leads out to it.
type ServiceReconciler struct {
	Singles

	events *kube.Announcer
}

// SetupWithManager registers the controller.
func (r *ServiceReconciler) SetupWithManager(mgr ctrl.Manager) error {
	r.events = kube.NewAnnouncer(r.Client)
	dependents, err := kube.IndexDependents(mgr, &corev1.ServiceList{}, "single-proxy", func(svc *corev1.Service) []kube.Ref {
		if !r.concerns(svc) {
			return nil
		}
		want, _ := intent.ParseService(svc, r.Intent)
		return r.needs(want.Proxy)
	})
	if err != nil {
		return err
	}
	pass, err := kube.UnlessRival(mgr, &corev1.Service{}, r.events, r.reconcile)
	if err != nil {
		return err
	}
	b := ctrl.NewControllerManagedBy(mgr).
		Named("single-service").
		WithOptions(kube.ControllerOptions()).
		For(&corev1.Service{}, builder.WithPredicates(kube.Concerning(r.concerns)))
	return r.watch(b, workload.OwnerService, dependents).Complete(pass)
}

func (r *ServiceReconciler) concerns(svc *corev1.Service) bool {
	if intent.Mentions(svc) || hadProxy(svc) {
		return true
	}
	want, findings := intent.ParseService(svc, r.Intent)
	return want.LoadBalancer || len(findings.Warnings) > 0
}

func hadProxy(svc *corev1.Service) bool {
	return provisioned(svc) ||
		apimeta.FindStatusCondition(svc.Status.Conditions, proxyReady.Type) != nil
}

func (r *ServiceReconciler) reconcile(ctx context.Context, req ctrl.Request) error {
	owner := workload.Owner{Type: workload.OwnerService, NamespacedName: req.NamespacedName}
	svc, err := kube.Find[corev1.Service](ctx, r.Client, req.Namespace, req.Name)
	if err != nil {
		return err
	}
	if svc == nil {
		r.events.Forget(req.NamespacedName)
		return release(ctx, r.Fleets, owner, nil)
	}

	want, findings := intent.ParseService(svc, r.Intent)
	hold := findings.Err()
	switch {
	case onIngressGroup(svc):
		return nil
	case want.Direction == intent.Neither || !svc.DeletionTimestamp.IsZero():
		return r.withdraw(ctx, owner, svc, want, findings.Warnings)
	case want.Group != "" && want.Direction == intent.Egress:
		hold = verdict.Stall(meta.ReasonInvalid, "this version has no egress on ProxyGroups; remove %s", intent.KeyProxyGroup)
	case want.Group != "":
		if hold = r.checkMove(ctx, want.Proxy, findings, proxyv1alpha1.ProxyGroupIngress); hold == nil || !provisioned(svc) {
			return r.withdraw(ctx, owner, svc, want, nil)
		}
	}

	out := provision(ctx, r.Client, r.Fleets, svc, singleSpec(owner, svc, want.Proxy, serviceRole(want)), hold)
	if want.Direction == intent.Egress && hold == nil && out.fleet.StatefulSet != nil {
		out.err = cmp.Or(r.redirect(ctx, svc, owner), out.err)
	}
	if kube.IsStale(out.err) {
		return out.err
	}
	v := verdict.Of(out.err)
	r.events.Announce(ctx, svc, v, append(findings.Warnings, out.warnings...))
	return cmp.Or(r.Client.UpdateStatus(ctx, svc, func() { setServiceStatus(svc, want, v, out.serving()) }), out.err)
}

func serviceRole(want intent.Service) workload.Role {
	switch to := want.Destination; {
	case want.Direction == intent.Expose && to.IP.IsValid():
		return workload.ExposeIP(to.IP)
	case want.Direction == intent.Expose:
		return workload.ExposeName(to.Name)
	case to.IP.IsValid():
		return workload.EgressIP(to.IP)
	default:
		return workload.EgressFQDN(to.Name)
	}
}

// redirect points an egress Service at its proxy.
func (r *ServiceReconciler) redirect(ctx context.Context, svc *corev1.Service, owner workload.Owner) error {
	return r.Client.Change(ctx, svc, func() {
		svc.Spec.ExternalName = intent.ServiceDNSName(r.Fleets.Namespace, owner.FleetName(), r.ClusterDomain)
		if svc.Spec.Type != corev1.ServiceTypeExternalName {
			svc.Spec.Type, svc.Spec.Selector = corev1.ServiceTypeExternalName, nil
			svc.Spec.ClusterIP, svc.Spec.ClusterIPs = "", nil
		}
	})
}

// withdraw removes the proxy of a Service that no longer wants one, and then every trace of it on the Service.
func (r *ServiceReconciler) withdraw(
	ctx context.Context, owner workload.Owner, svc *corev1.Service, want intent.Service, warnings verdict.Warnings,
) error {
	if err := release(ctx, r.Fleets, owner, svc); err != nil {
		v := verdict.Of(err)
		r.events.Announce(ctx, svc, v, warnings)
		return cmp.Or(r.Client.UpdateStatus(ctx, svc, func() { setServiceStatus(svc, want, v, nil) }), err)
	}
	r.events.Announce(ctx, svc, verdict.Verdict{}, warnings)
	if !hadProxy(svc) {
		return nil
	}
	err := r.Client.UpdateStatus(ctx, svc, func() {
		setServiceStatus(svc, want, verdict.Verdict{}, nil)
		apimeta.RemoveStatusCondition(&svc.Status.Conditions, meta.ConditionReady)
		apimeta.RemoveStatusCondition(&svc.Status.Conditions, proxyReady.Type)
	})
	if err != nil {
		return err
	}
	return r.Client.SetFinalizer(ctx, svc, proxyv1alpha1.Finalizer, false)
}

func setServiceStatus(svc *corev1.Service, want intent.Service, v verdict.Verdict, serving *proxyconfig.Report) {
	v.SetCondition(&svc.Status.Conditions, meta.ConditionReady, svc.Generation)
	proxyReady.Set(&svc.Status.Conditions, v, svc.Generation)
	if !want.LoadBalancer {
		return
	}
	svc.Status.LoadBalancer.Ingress = nil
	if serving == nil {
		return
	}
	addresses := []corev1.LoadBalancerIngress{{Hostname: serving.FQDN}}
	for _, ip := range serving.IPs {
		// The proxy forwards only the family of the Service's own address.
		if ip.Is4() == want.Destination.IP.Is4() {
			addresses = append(addresses, corev1.LoadBalancerIngress{IP: ip.String(), IPMode: new(corev1.LoadBalancerIPModeVIP)})
		}
	}
	svc.Status.LoadBalancer.Ingress = addresses
}
