// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package kinds

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	dnsv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/dns/v1alpha1"
	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
)

var gatewayAPI = schema.GroupVersion(gatewayv1.GroupVersion)

// table has a row for every kind that users create for the operator, and for every CRD that is installed with it.
//
// The rows are in the order in which a backup is restored: a kind comes after those that it refers to. DNSConfig comes
// before Service, so that the nameserver's ClusterIP is still free. ProxyGroupPolicy is last, because a policy would
// refuse objects that were created before it. Routes have no rows: like Deployments, they own nothing on the tailnet.
var table = []Kind{
	{
		GroupVersionKind: proxyv1alpha1.GroupVersion.WithKind("Tailnet"), Plural: "tailnets", ShortName: "tn",
		Mirrored: true, ReadyAlias: proxyv1alpha1.ConditionTailnetReady, Layer: Settings,
	},
	{
		GroupVersionKind: proxyv1alpha1.GroupVersion.WithKind("ProxyClass"), Plural: "proxyclasses",
		Mirrored: true, ReadyAlias: proxyv1alpha1.ConditionProxyClassReady, Layer: Settings,
	},
	{
		GroupVersionKind: dnsv1alpha1.GroupVersion.WithKind("DNSConfig"), Plural: "dnsconfigs", ShortName: "dc",
		Mirrored: true, ReadyAlias: dnsv1alpha1.ConditionNameserverReady, Layer: Traffic, OwnerType: "nameserver",
	},
	{
		GroupVersionKind: proxyv1alpha1.GroupVersion.WithKind("ProxyGroup"), Plural: "proxygroups", ShortName: "pg",
		Mirrored: true, ReadyAlias: proxyv1alpha1.ConditionProxyGroupReady, Layer: SharedProxies, OwnerType: "proxygroup",
		Fleet: typed(func(group *proxyv1alpha1.ProxyGroup) Fleet {
			return Fleet{
				Class: group.Spec.ProxyClass, Tailnet: group.Spec.Tailnet, Tags: group.Spec.Tags, Replicas: ptr.Deref(group.Spec.Replicas, proxyv1alpha1.DefaultGroupReplicas),
				ReadyReplicas: group.Status.ReadyReplicas, Hostname: strings.TrimPrefix(group.Status.URL, "https://"),
			}
		}),
	},
	{
		GroupVersionKind: proxyv1alpha1.GroupVersion.WithKind("Connector"), Plural: "connectors", ShortName: "cn",
		Mirrored: true, ReadyAlias: proxyv1alpha1.ConditionConnectorReady, Layer: Traffic, OwnerType: "connector",
		Fleet: typed(func(connector *proxyv1alpha1.Connector) Fleet {
			return Fleet{
				Class: connector.Spec.ProxyClass, Tailnet: connector.Spec.Tailnet, Tags: connector.Spec.Tags, Replicas: ptr.Deref(connector.Spec.Replicas, 1),
				ReadyReplicas: connector.Status.ReadyReplicas, Hostname: connector.Status.Hostname,
			}
		}),
	},
	{
		GroupVersionKind: proxyv1alpha1.GroupVersion.WithKind("Recorder"), Plural: "recorders", ShortName: "rec",
		Mirrored: true, ReadyAlias: proxyv1alpha1.ConditionRecorderReady, Layer: Traffic, OwnerType: "recorder",
		Fleet: typed(func(recorder *proxyv1alpha1.Recorder) Fleet {
			return Fleet{
				NoClass: true, Tailnet: recorder.Spec.Tailnet, Tags: recorder.Spec.Tags, Replicas: ptr.Deref(recorder.Spec.Replicas, 1),
				ReadyReplicas: recorder.Status.ReadyReplicas,
			}
		}),
	},
	{
		GroupVersionKind: proxyv1alpha1.GroupVersion.WithKind("PeerRelay"), Plural: "peerrelays", ShortName: "pr",
		Mirrored: true, ReadyAlias: proxyv1alpha1.ConditionPeerRelayReady, Layer: Traffic, OwnerType: "peerrelay",
		Fleet: typed(func(relay *proxyv1alpha1.PeerRelay) Fleet {
			return Fleet{
				Class: relay.Spec.ProxyClass, Tailnet: relay.Spec.Tailnet, Tags: relay.Spec.Tags, Replicas: ptr.Deref(relay.Spec.Replicas, 1),
				ReadyReplicas: relay.Status.ReadyReplicas,
			}
		}),
	},
	{
		GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Service"), Plural: "services", ShortName: "svc", Namespaced: true,
		BuiltIn: true, Layer: Traffic, OwnerType: "svc",
	},
	{
		GroupVersionKind: networkingv1.SchemeGroupVersion.WithKind("Ingress"), Plural: "ingresses", ShortName: "ing", Namespaced: true,
		BuiltIn: true, Layer: Traffic, OwnerType: "ingress",
	},
	{
		GroupVersionKind: haingressv1alpha1.GroupVersion.WithKind("TailscaleService"), Plural: "tailscaleservices", ShortName: "tssvc", Namespaced: true,
		Layer:   Traffic,
		tailnet: typed(func(ts *haingressv1alpha1.TailscaleService) string { return ts.Status.Tailnet }),
	},
	{
		GroupVersionKind: haingressv1alpha1.GroupVersion.WithKind("AccessPolicy"), Plural: "accesspolicies", Namespaced: true,
		Layer: Settings,
	},
	{
		GroupVersionKind: gatewayAPI.WithKind("GatewayClass"), Plural: "gatewayclasses", ShortName: "gc",
		BuiltIn: true, Optional: true, Layer: Settings,
	},
	{
		GroupVersionKind: gatewayAPI.WithKind("Gateway"), Plural: "gateways", ShortName: "gtw", Namespaced: true,
		BuiltIn: true, Optional: true, Layer: Traffic,
	},
	{
		GroupVersionKind: proxyv1alpha1.GroupVersion.WithKind("ProxyGroupPolicy"), Plural: "proxygrouppolicies", ShortName: "pgp", Namespaced: true,
		Mirrored: true, Layer: Settings,
	},
}
