// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build e2e

package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox"
)

var _ = Describe("Clean-up", Ordered, func() {
	BeforeAll(func(ctx context.Context) {
		useNamespace(ctx, "cleanup")
		must(ns.Apply(ctx, rig.Echo("web"),
			exposedService("deleted", ""), exposedService("withdrawn", ""),
			proxyClass(nativeGroup, "nowhere", `{nodeSelector: {example.com/absent: "true"}}`), exposedService("unborn", "nowhere"),
			egressService("outbound", "tailnet-fqdn", sandbox.LaptopFQDN), `
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: site}
spec:
  ingressClassName: tailscale
  tls: [{hosts: [$NS-site]}]
  defaultBackend: {service: {name: web, port: {number: 80}}}`))
		for _, name := range []string{"deleted", "withdrawn", "outbound"} {
			readyService(ctx, name)
		}
		Eventually(ctx, cluster.Fetch).WithArguments("https://" + ns.FQDN("site")).Should(beAnsweredBy("web"))
	})

	// expectRemoval runs kubectl, after which the proxy of the object called name must leave no trace.
	expectRemoval := func(ctx context.Context, name string, args ...string) {
		GinkgoHelper()
		device, child := Equal("device "+ns.FQDN(name)), ContainSubstring(" ts-"+name+"-")
		Expect(added(ctx)).To(ContainElements(device, child))
		must(ns.Kubectl(ctx, args...))
		Eventually(ctx, added).ShouldNot(ContainElement(Or(device, child)))
	}

	It("removes the device and objects of a deleted Service", func(ctx context.Context) {
		expectRemoval(ctx, "deleted", "delete", "service", "deleted", "--wait=false")
	})

	It("removes those of a Service that loses its annotation, and lets go of it", func(ctx context.Context) {
		expectRemoval(ctx, "withdrawn", "annotate", "service", "withdrawn", "tailscale.com/expose-")
		Eventually(ctx, func(g Gomega) {
			var svc corev1.Service
			g.Expect(cluster.Client.Get(ctx, ns.Key("withdrawn"), &svc)).To(Succeed())
			g.Expect(svc.Finalizers).To(BeEmpty())
			g.Expect(svc.Status.Conditions).To(BeEmpty())
		}).Should(Succeed())
	})

	It("revokes the key of a proxy that never logged in", func(ctx context.Context) {
		Eventually(ctx, readyCondition).WithArguments("unborn").Should(blame(meta.ReasonPodFailing, "cannot be scheduled"))
		Expect(added(ctx)).To(ContainElement(HavePrefix("key ")))
		must(ns.Kubectl(ctx, "delete", "service", "unborn", "--timeout", rig.Timeout.String()))
		Expect(added(ctx)).NotTo(ContainElement(HavePrefix("key ")))
	})

	It("leaves nothing of an Ingress and an egress Service whose namespace is deleted", func(ctx context.Context) {
		Expect(added(ctx)).To(ContainElements("device "+ns.FQDN("site"), "device "+ns.FQDN("outbound")))
		must(cluster.Kubectl(ctx, "", "delete", "namespace", ns.Name, "--wait=false"))
		Eventually(ctx, added).Should(BeEmpty())
	})
})
