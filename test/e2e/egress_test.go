// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net/netip"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox"
)

func egressService(name, annotation, target string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: Service
metadata:
  name: %s
  annotations: {tailscale.com/%s: %q}
spec: {type: ExternalName, externalName: placeholder}`, name, annotation, target)
}

var _ = Describe("An egress Service", Ordered, ContinueOnFailure, func() {
	const misspelt = "lpatop." + sandbox.Domain

	BeforeAll(func(ctx context.Context) {
		useNamespace(ctx, "egress")
		laptop := must(cluster.Device(ctx, sandbox.LaptopFQDN))
		must(ns.Apply(ctx, rig.Echo("client"),
			egressService("misspelt", "tailnet-fqdn", misspelt),
			egressService("by-name", "tailnet-fqdn", sandbox.LaptopFQDN),
			egressService("by-ipv4", "tailnet-ip", laptop.Addresses[0]),
			egressService("by-ipv6", "tailnet-ip", laptop.Addresses[1]),
		))
	})

	// expectLaptop also checks the source address, because Pods can reach the laptop's link without Tailscale.
	expectLaptop := func(ctx context.Context, service, host string, family func(netip.Addr) bool) {
		GinkgoHelper()
		readyService(ctx, service)
		proxy := must(cluster.Device(ctx, ns.FQDN(service)))
		Eventually(ctx, func(g Gomega) {
			reply, err := ns.FetchFrom(ctx, "client", "http://"+host+":8080")
			g.Expect(reply, err).To(beAnsweredBy("laptop"))
			source := netip.MustParseAddrPort(reply.RemoteAddr).Addr()
			g.Expect(proxy.Addresses).To(ContainElement(source.String()))
			g.Expect(source).To(Satisfy(family))
		}).Should(Succeed())
	}

	DescribeTable("takes a Pod to the laptop", func(ctx context.Context, service string, family func(netip.Addr) bool) {
		expectLaptop(ctx, service, service, family)
	},
		Entry("by FQDN", "by-name", netip.Addr.IsValid),
		Entry("by IPv4 address", "by-ipv4", netip.Addr.Is4),
		Entry("by IPv6 address", "by-ipv6", netip.Addr.Is6),
	)

	It("forwards both address families to an FQDN", func(ctx context.Context) {
		readyService(ctx, "by-name")
		ips := must(cluster.ProxyPod(ctx, ns.Key("by-name"))).Status.PodIPs
		Expect(ips).To(HaveLen(2))
		expectLaptop(ctx, "by-name", ips[0].IP, netip.Addr.Is4)
		expectLaptop(ctx, "by-name", "["+ips[1].IP+"]", netip.Addr.Is6)
	})

	It("carries UDP", func(ctx context.Context) {
		Eventually(ctx, ns.Exec).WithArguments("client", "sandbox-echo", "udp", "by-name:9000", "hello").Should(Equal("laptop hello\n"))
	})

	It("follows its target into the other address family", func(ctx context.Context) {
		readyService(ctx, "by-ipv4")
		ipv6 := must(cluster.Device(ctx, sandbox.LaptopFQDN)).Addresses[1]
		must(ns.Kubectl(ctx, "annotate", "--overwrite", "service", "by-ipv4", "tailscale.com/tailnet-ip="+ipv6))
		expectLaptop(ctx, "by-ipv4", "by-ipv4", netip.Addr.Is6)
	})

	It("names a misspelt FQDN in Ready, and works once it is corrected", func(ctx context.Context) {
		Eventually(ctx, readyCondition).WithArguments("misspelt").Should(blame(meta.ReasonTargetUnresolved, misspelt))

		must(ns.Kubectl(ctx, "annotate", "--overwrite", "service", "misspelt", "tailscale.com/tailnet-fqdn="+sandbox.LaptopFQDN))
		expectLaptop(ctx, "misspelt", "misspelt", netip.Addr.IsValid)
	})
})
