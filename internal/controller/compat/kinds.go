// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package compat

import (
	"errors"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"

	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
	dnsv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/dns/v1alpha1"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
)

// +kubebuilder:rbac:groups=tailscale.com,resources=proxyclasses;proxygroups;connectors;tailnets;proxygrouppolicies;dnsconfigs,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=tailscale.com,resources=proxyclasses/status;proxygroups/status;connectors/status;tailnets/status;proxygrouppolicies/status;dnsconfigs/status,verbs=patch
// +kubebuilder:rbac:groups=proxy.tailscale.com,resources=proxyclasses;proxygroups;connectors;tailnets;proxygrouppolicies,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=dns.tailscale.com,resources=dnsconfigs,verbs=get;list;watch;create;patch;delete

// SetupWithManager registers a mirror for each kind of the tailscale.com group. A twin whose original vanishes without
// our finalizer is kept for orphanGrace.
func SetupWithManager(mgr ctrl.Manager, orphanGrace time.Duration) error {
	return errors.Join(
		proxyClasses().setup(mgr, orphanGrace),
		proxyGroups().setup(mgr, orphanGrace),
		connectors().setup(mgr, orphanGrace),
		tailnets().setup(mgr, orphanGrace),
		policies().setup(mgr, orphanGrace),
		dnsConfigs().setup(mgr, orphanGrace),
	)
}

func proxyClasses() mirror[proxyv1alpha1.ProxyClassSpec, proxyv1alpha1.ProxyClassStatus] {
	type class = side[proxyv1alpha1.ProxyClassSpec, proxyv1alpha1.ProxyClassStatus]
	return mirror[proxyv1alpha1.ProxyClassSpec, proxyv1alpha1.ProxyClassStatus]{
		readyAlias: proxyv1alpha1.ConditionProxyClassReady,
		newOriginal: func() *class {
			obj := &compatv1alpha1.ProxyClass{}
			return &class{obj, &obj.Spec, &obj.Status, &obj.Status.Status}
		},
		newTwin: func() *class {
			obj := &proxyv1alpha1.ProxyClass{}
			return &class{obj, &obj.Spec, &obj.Status, &obj.Status.Status}
		},
	}
}

func proxyGroups() mirror[proxyv1alpha1.ProxyGroupSpec, proxyv1alpha1.ProxyGroupStatus] {
	type group = side[proxyv1alpha1.ProxyGroupSpec, proxyv1alpha1.ProxyGroupStatus]
	return mirror[proxyv1alpha1.ProxyGroupSpec, proxyv1alpha1.ProxyGroupStatus]{
		readyAlias: proxyv1alpha1.ConditionProxyGroupReady,
		newOriginal: func() *group {
			obj := &compatv1alpha1.ProxyGroup{}
			return &group{obj, &obj.Spec, &obj.Status, &obj.Status.Status}
		},
		newTwin: func() *group {
			obj := &proxyv1alpha1.ProxyGroup{}
			return &group{obj, &obj.Spec, &obj.Status, &obj.Status.Status}
		},
	}
}

func connectors() mirror[proxyv1alpha1.ConnectorSpec, proxyv1alpha1.ConnectorStatus] {
	type connector = side[proxyv1alpha1.ConnectorSpec, proxyv1alpha1.ConnectorStatus]
	return mirror[proxyv1alpha1.ConnectorSpec, proxyv1alpha1.ConnectorStatus]{
		readyAlias: proxyv1alpha1.ConditionConnectorReady,
		newOriginal: func() *connector {
			obj := &compatv1alpha1.Connector{}
			return &connector{obj, &obj.Spec, &obj.Status, &obj.Status.Status}
		},
		newTwin: func() *connector {
			obj := &proxyv1alpha1.Connector{}
			return &connector{obj, &obj.Spec, &obj.Status, &obj.Status.Status}
		},
	}
}

func tailnets() mirror[proxyv1alpha1.TailnetSpec, proxyv1alpha1.TailnetStatus] {
	type tailnet = side[proxyv1alpha1.TailnetSpec, proxyv1alpha1.TailnetStatus]
	return mirror[proxyv1alpha1.TailnetSpec, proxyv1alpha1.TailnetStatus]{
		readyAlias: proxyv1alpha1.ConditionTailnetReady,
		newOriginal: func() *tailnet {
			obj := &compatv1alpha1.Tailnet{}
			return &tailnet{obj, &obj.Spec, &obj.Status, &obj.Status.Status}
		},
		newTwin: func() *tailnet {
			obj := &proxyv1alpha1.Tailnet{}
			return &tailnet{obj, &obj.Spec, &obj.Status, &obj.Status.Status}
		},
	}
}

func policies() mirror[proxyv1alpha1.ProxyGroupPolicySpec, proxyv1alpha1.ProxyGroupPolicyStatus] {
	type policy = side[proxyv1alpha1.ProxyGroupPolicySpec, proxyv1alpha1.ProxyGroupPolicyStatus]
	return mirror[proxyv1alpha1.ProxyGroupPolicySpec, proxyv1alpha1.ProxyGroupPolicyStatus]{
		newOriginal: func() *policy {
			obj := &compatv1alpha1.ProxyGroupPolicy{}
			return &policy{obj, &obj.Spec, &obj.Status, &obj.Status.Status}
		},
		newTwin: func() *policy {
			obj := &proxyv1alpha1.ProxyGroupPolicy{}
			return &policy{obj, &obj.Spec, &obj.Status, &obj.Status.Status}
		},
	}
}

func dnsConfigs() mirror[dnsv1alpha1.DNSConfigSpec, dnsv1alpha1.DNSConfigStatus] {
	type config = side[dnsv1alpha1.DNSConfigSpec, dnsv1alpha1.DNSConfigStatus]
	return mirror[dnsv1alpha1.DNSConfigSpec, dnsv1alpha1.DNSConfigStatus]{
		readyAlias: dnsv1alpha1.ConditionNameserverReady,
		newOriginal: func() *config {
			obj := &compatv1alpha1.DNSConfig{}
			return &config{obj, &obj.Spec, &obj.Status, &obj.Status.Status}
		},
		newTwin: func() *config {
			obj := &dnsv1alpha1.DNSConfig{}
			return &config{obj, &obj.Spec, &obj.Status, &obj.Status.Status}
		},
	}
}
