// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build e2e

package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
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
})
