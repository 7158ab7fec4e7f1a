// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/kinds"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/shim"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

func ingressShim(c *Controllers) *shimController[networkingv1.Ingress, *networkingv1.Ingress] {
	return &shimController[networkingv1.Ingress, *networkingv1.Ingress]{
		Shim:      shim.Shim{Client: c.Client, Kind: kinds.Named("Ingress")},
		uninstall: c.Uninstall,
		watch:     c.watchBackends,
		read: func(ctx context.Context, ing *networkingv1.Ingress) request {
			want, findings := intent.ParseIngress(ing, c.Intent)
			asked := request{onTailnet: want.Ours, findings: findings}
			if want.Ours && want.Group != "" {
				asked.spec = new(want.TailscaleService())
				asked.findings.Warnings = append(findings.Warnings, c.ignoredOnBackends(ctx, ing.Namespace, want)...)
			}
			return asked
		},
		shown: func(*networkingv1.Ingress) bool { return false },
		show: func(ing *networkingv1.Ingress, _ verdict.Verdict, status haingressv1alpha1.TailscaleServiceStatus) {
			addresses := &ing.Status.LoadBalancer.Ingress
			if want, _ := intent.ParseIngress(ing, c.Intent); !want.Ours {
				// Another ingress controller may already have written its entries. Only the operator's have ports and no IP.
				*addresses = slices.DeleteFunc(*addresses, func(a networkingv1.IngressLoadBalancerIngress) bool { return a.IP == "" && len(a.Ports) > 0 })
				return
			}
			*addresses = nil
			if len(status.Ports) == 0 {
				return
			}
			address := networkingv1.IngressLoadBalancerIngress{Hostname: status.FQDN}
			for _, port := range status.Ports {
				address.Ports = append(address.Ports, networkingv1.IngressPortStatus{Protocol: corev1.ProtocolTCP, Port: port})
			}
			*addresses = append(*addresses, address)
		},
	}
}

var serviceConfigured = verdict.Alias{
	Type:    haingressv1alpha1.ConditionIngressSvcConfigured,
	Ready:   haingressv1alpha1.ReasonIngressSvcConfigured,
	Pending: haingressv1alpha1.ReasonIngressSvcNoBackends,
	Invalid: haingressv1alpha1.ReasonIngressSvcNoBackends,
	Failed:  haingressv1alpha1.ReasonIngressSvcNoBackends,
}

func serviceShim(c *Controllers) *shimController[corev1.Service, *corev1.Service] {
	return &shimController[corev1.Service, *corev1.Service]{
		Shim:      shim.Shim{Client: c.Client, Kind: kinds.Named("Service")},
		uninstall: c.Uninstall,
		read:      func(ctx context.Context, svc *corev1.Service) request { return readService(ctx, c, svc) },
		watch:     watchNetworking,
		shown: func(svc *corev1.Service) bool {
			return apimeta.FindStatusCondition(svc.Status.Conditions, serviceConfigured.Type) != nil
		},
		show: func(svc *corev1.Service, v verdict.Verdict, status haingressv1alpha1.TailscaleServiceStatus) {
			setServiceConditions(svc, v)
			if want, _ := intent.ParseService(svc, c.Intent); !want.LoadBalancer {
				return
			}
			svc.Status.LoadBalancer.Ingress = nil
			if len(status.Addresses) > 0 {
				svc.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{
					{Hostname: status.FQDN, IP: status.Addresses[0], IPMode: new(corev1.LoadBalancerIPModeVIP)},
				}
			}
		},
	}
}

// readService asks for a passthrough. A group with userspace networking cannot serve one, and gets TCP listeners instead.
func readService(ctx context.Context, c *Controllers, svc *corev1.Service) request {
	want, findings := intent.ParseService(svc, c.Intent)
	asked := request{onTailnet: want.Direction != intent.Neither, findings: findings}
	if want.Direction != intent.Expose || want.Group == "" {
		return asked
	}
	asked.spec = new(want.TailscaleService(svc.Name))
	group, _ := kube.Find[proxyv1alpha1.ProxyGroup](ctx, c.Client, "", want.Group, client.UnsafeDisableDeepCopy) // A cached read does not fail.
	if group != nil && group.Status.Networking == proxyv1alpha1.NetworkingUserspace && len(want.TCPPorts()) > 0 {
		asked.spec, asked.unserved = new(want.TCPListeners(svc.Name)), want.BeyondUserspace()
	}
	return asked
}

// watchNetworking queues the Services on a group whose networking mode changes.
func watchNetworking(mgr ctrl.Manager, b *builder.Builder) error {
	dependents, err := kube.IndexDependents(mgr, &corev1.ServiceList{}, "ingress-group", func(svc *corev1.Service) []kube.Ref {
		if group := intent.GroupOf(svc); group != "" {
			return []kube.Ref{groupRef(group)}
		}
		return nil
	})
	b.Watches(&proxyv1alpha1.ProxyGroup{}, dependents.Enqueue(), builder.WithPredicates(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return e.ObjectOld.(*proxyv1alpha1.ProxyGroup).Status.Networking != e.ObjectNew.(*proxyv1alpha1.ProxyGroup).Status.Networking
	}}))
	return err
}

func setServiceConditions(svc *corev1.Service, v verdict.Verdict) {
	conditions := &svc.Status.Conditions
	if v.Reason == "" {
		for _, conditionType := range []string{meta.ConditionReady, serviceConfigured.Type, haingressv1alpha1.ConditionIngressSvcValid} {
			apimeta.RemoveStatusCondition(conditions, conditionType)
		}
		return
	}
	v.SetCondition(conditions, meta.ConditionReady, svc.Generation)
	serviceConfigured.Set(conditions, v, svc.Generation)
	v.Validity(haingressv1alpha1.ReasonIngressSvcValid, haingressv1alpha1.ReasonIngressSvcInvalid).
		SetCondition(conditions, haingressv1alpha1.ConditionIngressSvcValid, svc.Generation)
}
