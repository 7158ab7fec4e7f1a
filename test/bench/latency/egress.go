// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox/echo"
)

// egressScenario times a Service on an egress group. Cluster DNS caches a placeholder or a missing name for 30 s, so an
// attempt queries DNS only once the ClusterIP behind the name has answered.
func egressScenario() scenario {
	return scenario{
		name: "Egress Service", target: 2 * time.Second, ratio: 10,
		prepare: func(ctx context.Context, _ *rig.Rig, ns *rig.Namespace) error {
			if _, err := ns.Apply(ctx, rig.UpstreamGroup("egress")); err != nil {
				return err
			}
			return rig.Await(ctx, ns.UpstreamGroupReady)
		},
		manifest: func(name string) string {
			return rig.GroupEgress(name, "tailnet-fqdn", sandbox.LaptopFQDN, "placeholder")
		},
		request: func(cluster *rig.Rig, ns *rig.Namespace, name string) rig.Request {
			node, byName := cluster.Cluster.HTTPClient(), ns.GetService("tcp", name)
			return func(ctx context.Context) error {
				ip, err := addressBehind(ctx, cluster, ns.Key(name))
				if err != nil {
					return err
				}
				if _, err := echo.Get(ctx, node, "http://"+net.JoinHostPort(ip, strconv.Itoa(echo.HTTPPort))); err != nil {
					return err
				}
				return byName(ctx)
			}
		},
	}
}

// addressBehind follows an ExternalName Service to the ClusterIP of the Service that the operator created for it,
// without using DNS.
func addressBehind(ctx context.Context, cluster *rig.Rig, key client.ObjectKey) (string, error) {
	var applied, generated corev1.Service
	if err := cluster.Client.Get(ctx, key, &applied); err != nil {
		return "", err
	}
	name, _, found := strings.Cut(applied.Spec.ExternalName, "."+rig.ProxyNamespace+".svc.")
	if !found {
		return "", fmt.Errorf("the externalName is still %q", applied.Spec.ExternalName)
	}
	err := cluster.Client.Get(ctx, client.ObjectKey{Namespace: rig.ProxyNamespace, Name: name}, &generated)
	return generated.Spec.ClusterIP, err
}
