// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dnsv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/dns/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
)

// dnsScenario queries the nameserver directly, because cluster DNS would cache the first NXDOMAIN.
func dnsScenario() scenario {
	var nameserverIP string
	return scenario{
		name: "DNS record, from Pod ready", target: 2 * time.Second, manifest: rig.ForwardingIngress, startAfter: proxyPodReady,
		prepare: func(ctx context.Context, cluster *rig.Rig, ns *rig.Namespace) error {
			if _, err := ns.Apply(ctx, rig.DNSConfig(dnsv1alpha1.ClusterDNSManual), rig.Echo("web")); err != nil {
				return err
			}
			return rig.Await(ctx, func(ctx context.Context) (err error) {
				nameserverIP, err = cluster.NameserverIP(ctx, ns.Name)
				return err
			})
		},
		request: func(cluster *rig.Rig, ns *rig.Namespace, name string) rig.Request {
			return func(ctx context.Context) error {
				_, err := cluster.Resolve(ctx, nameserverIP, ns.FQDN(name))
				return err
			}
		},
	}
}

// proxyPodReady returns as soon as an object's proxy is ready. It watches, since a condition's time is in whole seconds.
func proxyPodReady(ctx context.Context, cluster *rig.Rig, parent client.ObjectKey) error {
	ctx, cancel := context.WithTimeout(ctx, rig.Timeout)
	defer cancel()
	pods, err := cluster.Client.Watch(ctx, &corev1.PodList{}, client.InNamespace(rig.ProxyNamespace), client.MatchingLabels{
		"tailscale.com/parent-resource": parent.Name, "tailscale.com/parent-resource-ns": parent.Namespace,
	})
	if err != nil {
		return err
	}
	defer pods.Stop()
	for event := range pods.ResultChan() {
		if pod, ok := event.Object.(*corev1.Pod); ok && rig.PodReady(pod) {
			return nil
		}
	}
	return errors.Join(errors.New("the watch ended before its proxy was ready"), ctx.Err())
}
