// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build e2e

package e2e

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox"
)

var _ = Describe("kubectl apply", Ordered, ContinueOnFailure, func() {
	BeforeAll(func(ctx context.Context) { useNamespace(ctx, "admission") })

	DescribeTableSubtree("of a ProxyClass", func(group string) {
		It("refuses bad images, all at once and by field", func(ctx context.Context) {
			_, err := ns.Apply(ctx, proxyClass(group, "bad",
				`{tailscaleContainer: {image: "https://ghcr.io/tailscale/tailscale"}, tailscaleInitContainer: {image: Busybox}}`))
			Expect(err).To(MatchError(And(
				MatchRegexp(`spec.statefulSet.pod.tailscaleContainer.image: .*URL scheme`),
				MatchRegexp(`spec.statefulSet.pod.tailscaleInitContainer.image: .*lower case`))))
		})

		It("refuses an unknown pull policy", func(ctx context.Context) {
			_, err := ns.Apply(ctx, proxyClass(group, "bad", `{tailscaleContainer: {imagePullPolicy: Sometimes}}`))
			Expect(err).To(MatchError(ContainSubstring(`tailscaleContainer.imagePullPolicy: Unsupported value: "Sometimes"`)))
		})

		It("accepts an old image with a warning", func(ctx context.Context) {
			Expect(ns.Apply(ctx, proxyClass(group, group, `{tailscaleContainer: {image: "ghcr.io/tailscale/tailscale:v1.64.0"}}`))).
				To(HaveField("Stderr", MatchRegexp(`Warning: .*v1.64.0" is too old`)))
		})
	}, Entry("in the native group", nativeGroup), Entry("in the tailscale.com group", upstreamGroup))

	It("accepts a Service with a misspelt annotation, and suggests the right one", func(ctx context.Context) {
		Expect(ns.Apply(ctx, `
apiVersion: v1
kind: Service
metadata:
  name: web
  annotations: {tailscale.com/exposed: "true"}
spec: {ports: [{port: 80}]}`)).To(HaveField("Stderr", MatchRegexp(`Warning: .*the nearest is tailscale.com/expose\n`)))
	})

	It("is refused what a ProxyGroupPolicy forbids, from when that is Ready until it is deleted", func(ctx context.Context) {
		dryRun := func(ctx context.Context, manifest string) error {
			_, err := cluster.Kubectl(ctx, strings.ReplaceAll(manifest, "$NS", ns.Name), "--namespace", ns.Name, "apply", "--dry-run=server", "-f", "-")
			return err
		}
		must(ns.Apply(ctx, `
apiVersion: proxy.tailscale.com/v1alpha1
kind: ProxyGroupPolicy
metadata: {name: limits}
spec: {egress: [$NS], singleProxies: false}`))
		Eventually(ctx, cluster.Ready).WithArguments(ns.Key("limits"), &proxyv1alpha1.ProxyGroupPolicy{}).Should(Succeed())

		_, err := ns.Apply(ctx, rig.GroupIngress("site", false))
		Expect(err).To(MatchError(ContainSubstring(`do not allow ProxyGroup %q for ingress`, ns.Name)))
		Expect(dryRun(ctx, rig.LoadBalancer("single", ""))).To(MatchError(ContainSubstring("do not allow single proxies")))
		Expect(dryRun(ctx, rig.GroupEgress("allowed", "tailnet-fqdn", sandbox.LaptopFQDN, "placeholder"))).To(Succeed())
		Expect(dryRun(ctx, rig.Echo("plain"))).To(Succeed())

		must(ns.Kubectl(ctx, "delete", "proxygrouppolicies."+nativeGroup, "limits"))
		Eventually(ctx, dryRun).WithArguments(rig.GroupIngress("site", false)).Should(Succeed())
	})
})
