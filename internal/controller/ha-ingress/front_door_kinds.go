// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

func ingressDoor(c *Controllers) *frontDoor[networkingv1.Ingress, *networkingv1.Ingress] {
	return &frontDoor[networkingv1.Ingress, *networkingv1.Ingress]{
		client: c.Client,
		kind:   "Ingress",
		read: func(ing *networkingv1.Ingress) request {
			want, findings := intent.ParseIngress(ing, c.Intent)
			asked := request{onTailnet: want.Ours, findings: findings}
			if want.Ours && want.Group != "" {
				asked.spec = new(want.TailscaleService())
			}
			return asked
		},
		shown: func(*networkingv1.Ingress) bool { return false },
		show: func(ing *networkingv1.Ingress, _ verdict.Verdict, status haingressv1alpha1.TailscaleServiceStatus) {
			addresses := &ing.Status.LoadBalancer.Ingress
			if want, _ := intent.ParseIngress(ing, c.Intent); !want.Ours {
				// Another controller may already have written its own. Only ours have a name and ports and no address.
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

func serviceDoor(c *Controllers) *frontDoor[corev1.Service, *corev1.Service] {
	return &frontDoor[corev1.Service, *corev1.Service]{
		client: c.Client,
		kind:   "Service",
		read: func(svc *corev1.Service) request {
			want, findings := intent.ParseService(svc, c.Intent)
			asked := request{onTailnet: want.Direction != intent.Neither, findings: findings}
			if want.Direction == intent.Expose && want.Group != "" {
				asked.spec = new(want.TailscaleService(svc.Name))
			}
			return asked
		},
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
