// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox"
)

// egressScenario times a Service on an egress group. Cluster DNS remembers a placeholder, or a name that is missing, for
// 30 s. So each Service has its stable externalName, and no attempt asks DNS before the Service of that name exists.
func egressScenario() scenario {
	var namespace *rig.Namespace
	generated := func(name string) string {
		return workload.Owner{Type: workload.OwnerService, NamespacedName: namespace.Key(name)}.EgressName()
	}
	return scenario{
		name: "Egress Service", target: 2 * time.Second,
		prepare: func(ctx context.Context, ns *rig.Namespace) error {
			namespace = ns
			if _, err := ns.Apply(ctx, rig.EgressGroup("")); err != nil {
				return err
			}
			return rig.Await(ctx, func(ctx context.Context) error { return ns.GroupReady(ctx, 2) })
		},
		manifest: func(name string) string {
			stable := intent.ServiceDNSName(rig.ProxyNamespace, generated(name), "cluster.local")
			return rig.GroupEgress(name, "tailnet-fqdn", sandbox.LaptopFQDN, stable)
		},
		request: func(cluster *rig.Rig, ns *rig.Namespace, name string) rig.Request {
			key, get := client.ObjectKey{Namespace: rig.ProxyNamespace, Name: generated(name)}, ns.GetService("tcp", name)
			return func(ctx context.Context) error {
				if err := cluster.Client.Get(ctx, key, &corev1.Service{}); err != nil {
					return err
				}
				return get(ctx)
			}
		},
	}
}
