// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox/echo"
)

var _ = Describe("A Capabilities proxy", Ordered, ContinueOnFailure, func() {
	const needed = 1<<unix.CAP_NET_ADMIN | 1<<unix.CAP_MKNOD

	class := func(name, env string) string {
		return rig.ProxyClass(name, fmt.Sprintf(`{networking: {mode: Capabilities, forwarding: PodSysctl},
  statefulSet: {pod: {tailscaleContainer: {image: %q, env: [%s]}}}}`, sandbox.IPTablesImage, env))
	}
	expectOnly := func(ctx context.Context, service string, capabilities int) {
		GinkgoHelper()
		pod := must(cluster.ProxyPod(ctx, ns.Key(service)))
		Expect(pod.Spec.InitContainers).To(BeEmpty())
		Expect(pod.Spec.Containers).To(ConsistOf(HaveField("SecurityContext.Privileged", BeNil())))
		Expect(cluster.ProcessStatus(ctx, pod.Name)).To(ContainSubstring("CapBnd:\t%016x\n", capabilities))
	}

	BeforeAll(func(ctx context.Context) {
		useNamespace(ctx, "capable")
		must(ns.Apply(ctx, rig.Echo("web"),
			class("auto", ""), rig.LoadBalancer("auto", "auto"),
			class("iptables", "{name: TS_DEBUG_FIREWALL_MODE, value: iptables}"), rig.LoadBalancer("iptables", "iptables"), `
apiVersion: v1
kind: Service
metadata:
  name: egress
  annotations: {tailscale.com/tailnet-fqdn: `+sandbox.LaptopFQDN+`, tailscale.com/proxy-class: $NS-auto}
spec: {type: ExternalName, externalName: placeholder}`,
			strings.Replace(rig.ForwardingIngress("site"), "annotations: {", "annotations: {tailscale.com/proxy-class: $NS-auto, ", 1)))
	})

	DescribeTable("exposes a Service over TCP and UDP with no privileged container", func(ctx context.Context, service string, capabilities int) {
		readyService(ctx, service)
		for _, network := range []string{"tcp", "udp"} {
			Eventually(ctx, cluster.Probe).WithArguments(network, ns.FQDN(service)+":9000").Should(Equal("web"))
		}
		expectOnly(ctx, service, capabilities)
	},
		Entry("in the default firewall mode", "auto", needed),
		Entry("with legacy iptables", "iptables", needed|1<<unix.CAP_NET_RAW),
	)

	It("takes a Pod to the laptop with no privileged container", func(ctx context.Context) {
		readyService(ctx, "egress")
		proxy := must(cluster.Device(ctx, ns.FQDN("egress")))
		Eventually(ctx, func(g Gomega) {
			reply, err := ns.FetchFrom(ctx, "web", "http://egress:8080")
			g.Expect(reply, err).To(beAnsweredBy("laptop"))
			g.Expect(proxy.Addresses).To(ContainElement(netip.MustParseAddrPort(reply.RemoteAddr).Addr().String()))
		}).Should(Succeed())
		expectOnly(ctx, "egress", needed)
	})

	It("serves an Ingress to the cluster at its Pod's address", func(ctx context.Context) {
		Eventually(ctx, cluster.Fetch).WithArguments("https://" + ns.FQDN("site")).Should(beAnsweredBy("web"))
		address := net.JoinHostPort(must(cluster.ProxyPod(ctx, ns.Key("site"))).Status.PodIP, "443")
		client := cluster.Cluster.HTTPClient()
		client.Transport.(*http.Transport).DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
			return cluster.Cluster.DialContext(ctx, network, address)
		}
		Eventually(ctx, echo.Get).WithArguments(client, "https://"+ns.FQDN("site")).Should(ContainSubstring(`"pod":"web"`))
		expectOnly(ctx, "site", needed|1<<unix.CAP_NET_BIND_SERVICE)
	})

	It("says steadily that kubelet refuses its sysctl, and works once the class is corrected", func(ctx context.Context) {
		const sysctl = "net.ipv4.conf.all.forwarding"
		must(ns.Apply(ctx, rig.LoadBalancer("refused", "refused"), rig.ProxyClass("refused", `{networking: {mode: Capabilities, forwarding: PodSysctl},
  statefulSet: {pod: {securityContext: {sysctls: [{name: `+sysctl+`, value: "1"}]}}}}`)))
		refusal := And(blame(meta.ReasonPodFailing, sysctl), blame(meta.ReasonPodFailing, "allowedUnsafeSysctls"))
		Eventually(ctx, readyCondition).WithArguments("refused").Should(refusal)
		Consistently(ctx, readyCondition).WithArguments("refused").WithTimeout(3 * time.Second).Should(refusal)

		must(ns.Apply(ctx, class("refused", "")))
		readyService(ctx, "refused")
	})
})
