// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox/echo"
)

// path is a route from the laptop to the echo server, with the rates measured so far in Mbit/s.
type path struct {
	name, url string
	down, up  []float64
}

// openPaths returns a working path through each mode, and one with no proxy that shows the ceiling of the rig.
func openPaths(ctx context.Context, cluster *rig.Rig, ns *rig.Namespace) ([]*path, error) {
	if _, err := ns.Apply(ctx, rig.Echo("web")); err != nil {
		return nil, err
	}
	var paths []*path
	for _, mode := range []proxyv1alpha1.NetworkingMode{
		proxyv1alpha1.NetworkingPrivileged, proxyv1alpha1.NetworkingCapabilities, proxyv1alpha1.NetworkingUserspace,
	} {
		name := strings.ToLower(string(mode))
		if _, err := ns.Apply(ctx, rig.ProxyClass(name, fmt.Sprintf("{networking: {mode: %s}}", mode)), rig.LoadBalancer(name, name)); err != nil {
			return nil, err
		}
		if err := rig.Await(ctx, cluster.Get("http://"+ns.FQDN(name))); err != nil {
			return nil, err
		}
		// This fails unless WireGuard goes direct. Otherwise we would be measuring the relay.
		if output, err := cluster.Sandbox.Laptop().Command(ctx, "tailscale", "ping", ns.FQDN(name)).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("ping the %s proxy: %w: %s", mode, err, output)
		}
		paths = append(paths, &path{name: string(mode), url: "http://" + ns.FQDN(name) + echo.BulkPath})
	}
	var web corev1.Pod
	err := cluster.Client.Get(ctx, ns.Key("web"), &web)
	return append(paths, &path{name: "No Tailscale", url: fmt.Sprintf("http://%s:%d%s", web.Status.PodIP, echo.HTTPPort, echo.BulkPath)}), err
}
