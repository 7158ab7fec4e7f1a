// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build e2e

package e2e

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox/echo"
)

// connectorMetricsSpecs needs Connectors that have carried traffic.
func connectorMetricsSpecs() {
	fromNode := func(ctx context.Context, url string) (string, error) {
		page, err := echo.Get(ctx, cluster.Cluster.HTTPClient(), url)
		return string(page), err
	}

	DescribeTable("behind a Service, and a debug port, neither of them open to the tailnet", func(ctx context.Context, name string) {
		var services corev1.ServiceList
		Expect(cluster.Client.List(ctx, &services, client.InNamespace(rig.ProxyNamespace),
			client.MatchingLabels{"ts_proxy_type": "connector", "ts_proxy_parent_name": connectorKey(name).Name})).To(Succeed())
		Expect(services.Items).To(HaveLen(1))
		Eventually(ctx, fromNode).WithArguments(fmt.Sprintf("http://%s.%s.svc.cluster.local:9002/metrics", services.Items[0].Name, rig.ProxyNamespace)).
			Should(And(ContainSubstring("\ntailscaled_advertised_routes 1\n"), MatchRegexp(`tailscaled_inbound_bytes_total\{.*\} [1-9]`)))

		podIP := must(cluster.ProxyPod(ctx, connectorKey(name))).Status.PodIP
		Expect(fromNode(ctx, "http://"+podIP+":9001/debug/pprof/goroutine?debug=1")).To(ContainSubstring("tailscale.com/wgengine"))

		for _, endpoint := range []string{":9002/metrics", ":9001/debug/pprof/"} {
			Expect(cluster.Page(ctx, "http://"+ns.FQDN(name)+endpoint)).Error().To(MatchError(ContainSubstring("connection refused")))
		}
	}, connectorModes)
}
