// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox"
)

// egressLoop is a steady loop of requests to an egress Service.
type egressLoop struct{ *rig.Loop }

// startEgressLoop returns once requests flow. The loop lasts as long as the spec or container that starts it.
func startEgressLoop(ctx context.Context, service string) egressLoop {
	GinkgoHelper()
	readyService(ctx, service)
	// Each family is asked by itself, so that falling back to one cannot hide a failure of the other.
	ipv4, ipv6 := ns.GetService("tcp4", service), ns.GetService("tcp6", service)
	request := func(ctx context.Context) error { return errors.Join(ipv4(ctx), ipv6(ctx)) }
	Eventually(ctx, request).Should(Succeed())
	loop := egressLoop{rig.StartLoop(context.WithoutCancel(ctx), 3*time.Second, request)}
	DeferCleanup(func() { loop.Stop() })
	loop.awaitFlow(ctx)
	return loop
}

// awaitFlow waits for enough fresh answers to have passed through every replica.
func (l egressLoop) awaitFlow(ctx context.Context) {
	GinkgoHelper()
	enough := l.Tally().Answered + 20
	Eventually(ctx, l.Tally).Should(HaveField("Answered", BeNumerically(">=", enough)))
}

// expectNoLoss ends the loop.
func (l egressLoop) expectNoLoss(ctx context.Context) {
	GinkgoHelper()
	l.awaitFlow(ctx)
	tally := l.Stop()
	AddReportEntry("Requests", tally)
	Expect(tally.Lost).To(BeEmpty())
}

func runOnLaptop(ctx context.Context, name string, args ...string) {
	GinkgoHelper()
	output, err := cluster.Sandbox.Laptop().Command(ctx, name, args...).CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
}

var _ = Describe("An egress ProxyGroup", Ordered, Serial, ContinueOnFailure, func() {
	// routed is an address to which only a subnet route leads.
	const routed = "10.201.0.1"
	var mover egressLoop

	awaitGroup := func(ctx context.Context, replicas int32) {
		GinkgoHelper()
		Eventually(ctx, ns.GroupReady).WithArguments(replicas).Should(Succeed())
	}

	BeforeAll(func(ctx context.Context) {
		useNamespace(ctx, "egress-group")
		laptop := must(cluster.Device(ctx, sandbox.LaptopFQDN))
		// On a small host, a Pod that starts would starve a proxy with the default request, and its requests time out.
		must(ns.Apply(ctx, `
apiVersion: proxy.tailscale.com/v1alpha1
kind: ProxyClass
metadata: {name: $NS}
spec:
  tailscale: {acceptRoutes: true}
  statefulSet: {pod: {tailscaleContainer: {resources: {requests: {cpu: 250m}}}}}
---
apiVersion: v1
kind: Service
metadata:
  name: mover
  annotations: {tailscale.com/proxy-class: $NS, tailscale.com/tailnet-fqdn: `+sandbox.LaptopFQDN+`}
spec: {type: ExternalName, externalName: placeholder, ports: [{port: 8080}]}`,
			rig.EgressGroup("$NS"), rig.Echo("client"),
			rig.GroupEgress("by-name", "tailnet-fqdn", sandbox.LaptopFQDN, "placeholder"),
			rig.GroupEgress("by-ipv4", "tailnet-ip", laptop.Addresses[0], "placeholder"),
			rig.GroupEgress("by-ipv6", "tailnet-ip", laptop.Addresses[1], "placeholder"),
			rig.GroupEgress("regrouped", "tailnet-fqdn", sandbox.LaptopFQDN, "placeholder"),
			rig.GroupEgress("routed", "tailnet-ip", routed, "placeholder"),
			rig.GroupEgress("late", "tailnet-fqdn", ns.FQDN("late"), "placeholder"),
			// It never resolves, and must hold nothing up.
			rig.GroupEgress("misspelt", "tailnet-fqdn", "lpatop."+sandbox.Domain, "placeholder"),
		))
		awaitGroup(ctx, 2)

		// The first move begins here, so that other specs run during its hand-over.
		mover = startEgressLoop(ctx, "mover")
		must(ns.Kubectl(ctx, "annotate", "service", "mover", "tailscale.com/proxy-group="+ns.Name))
	})

	DescribeTable("takes TCP and UDP from a Pod to the laptop", func(ctx context.Context, service, version string) {
		readyService(ctx, service)
		for _, protocol := range []string{"tcp", "udp"} {
			Eventually(ctx, ns.Exec).WithArguments("client", "sandbox-echo", protocol+version, service+":9000", "hello").
				Should(Equal("laptop hello\n"), protocol)
		}
	},
		Entry("by FQDN over IPv4", "by-name", "4"),
		Entry("by FQDN over IPv6", "by-name", "6"),
		Entry("by IPv4 address", "by-ipv4", "4"),
		Entry("by IPv6 address", "by-ipv6", "6"),
	)

	DescribeTable("sends from the tailnet address of each replica", func(ctx context.Context, service string, family int) {
		readyService(ctx, service)
		sources := map[string]bool{}
		Eventually(ctx, func(g Gomega) {
			reply, err := ns.FetchFrom(ctx, "client", "http://"+service+":8080")
			g.Expect(reply, err).To(beAnsweredBy("laptop"))
			sources[netip.MustParseAddrPort(reply.RemoteAddr).Addr().String()] = true
			g.Expect(sources).To(HaveLen(2))
		}).Should(Succeed())
		for _, replica := range []string{"0", "1"} {
			Expect(sources).To(HaveKey(must(cluster.Device(ctx, ns.FQDN(replica))).Addresses[family]))
		}
	},
		Entry("over IPv4", "by-ipv4", 0),
		Entry("over IPv6", "by-ipv6", 1),
	)

	It("reaches an address behind a subnet router", func(ctx context.Context) {
		runOnLaptop(ctx, "ip", "address", "add", routed+"/32", "dev", "lo")
		DeferCleanup(runOnLaptop, "ip", "address", "delete", routed+"/32", "dev", "lo")
		runOnLaptop(ctx, "tailscale", "set", "--advertise-routes="+routed+"/32")
		DeferCleanup(runOnLaptop, "tailscale", "set", "--advertise-routes=")

		readyService(ctx, "routed")
		Eventually(ctx, ns.FetchFrom).WithArguments("client", "http://routed:8080").Should(beAnsweredBy("laptop"))
	})

	It("names a target that is missing, and reaches that Tailscale Service once it appears", func(ctx context.Context) {
		Eventually(ctx, readyCondition).WithArguments("late").Should(blame(meta.ReasonTargetUnresolved, ns.FQDN("late")))
		must(ns.Apply(ctx, `
apiVersion: proxy.tailscale.com/v1alpha1
kind: ProxyGroup
metadata: {name: $NS-ingress}
spec: {type: ingress, replicas: 1}
---
apiVersion: ha-ingress.tailscale.com/v1alpha1
kind: TailscaleService
metadata: {name: late}
spec:
  proxyGroup: $NS-ingress
  listeners: [{port: 8080, protocol: TCP, backend: {service: client, port: http}}]`))
		readyService(ctx, "late")
		Eventually(ctx, ns.FetchFrom).WithArguments("client", "http://late:8080").Should(beAnsweredBy("client"))
	})

	Describe("loses no request", func() {
		It("as a Service moves to another group, whose last replica then ends without waiting out the grace period", func(ctx context.Context) {
			second, loop := client.ObjectKey{Name: ns.Name + "-second"}, startEgressLoop(ctx, "regrouped")
			alias, _, _ := strings.Cut(readyService(ctx, "regrouped").Spec.ExternalName, ".")
			table := func(ctx context.Context) (map[string]string, error) {
				var config corev1.ConfigMap
				err := cluster.Client.Get(ctx, client.ObjectKey{Namespace: rig.ProxyNamespace, Name: ns.Name + "-egress-config"}, &config)
				return config.Data, err
			}
			Expect(table(ctx)).To(ContainElement(ContainSubstring(alias)))

			must(ns.Apply(ctx, `
apiVersion: proxy.tailscale.com/v1alpha1
kind: ProxyGroup
metadata: {name: $NS-second}
spec: {type: egress, replicas: 1, proxyClass: $NS}`))
			must(ns.Kubectl(ctx, "annotate", "--overwrite", "service", "regrouped", "tailscale.com/proxy-group="+second.Name))
			Eventually(ctx, table).ShouldNot(ContainElement(ContainSubstring(alias)))
			loop.expectNoLoss(ctx)

			must(ns.Kubectl(ctx, "scale", "proxygroup", second.Name, "--replicas=0"))
			Eventually(ctx, cluster.ProxyPods).WithArguments(second).Should(BeEmpty())
		})

		It("as a Service moves to it from a single proxy and back, which leaves nothing behind", long, func(ctx context.Context) {
			// expectOnly waits until all that is made for the Service is of one path, whose Service it is an alias of.
			expectOnly := func(device OmegaMatcher) string {
				GinkgoHelper()
				var alias string
				Eventually(ctx, func(g Gomega) {
					alias, _, _ = strings.Cut(readyService(ctx, "mover").Spec.ExternalName, ".")
					g.Expect(added(ctx)).To(And(device, HaveEach(Or(Not(ContainSubstring(" ts-mover-")), ContainSubstring(alias)))))
				}).Should(Succeed())
				return alias
			}
			hasDevice := ContainElement("device " + ns.FQDN("mover"))

			onGroup := expectOnly(Not(hasDevice))
			mover.awaitFlow(ctx)
			must(ns.Kubectl(ctx, "annotate", "service", "mover", "tailscale.com/proxy-group-"))
			Expect(expectOnly(hasDevice)).NotTo(Equal(onGroup))
			mover.expectNoLoss(ctx)
		})

		It("as it scales to four and back, which restarts nothing", long, func(ctx context.Context) {
			restarts, loop := must(cluster.Restarts(ctx, ns.Group())), startEgressLoop(ctx, "by-name")
			for _, replicas := range []int32{4, 2} {
				must(ns.Kubectl(ctx, "scale", "proxygroup", ns.Name, fmt.Sprint("--replicas=", replicas)))
				awaitGroup(ctx, replicas)
				Eventually(ctx, cluster.ProxyPods).WithArguments(ns.Group()).Should(HaveLen(int(replicas)))
				loop.awaitFlow(ctx)
			}
			loop.expectNoLoss(ctx)
			Expect(cluster.Restarts(ctx, ns.Group())).To(Equal(restarts))
		})

		It("through a rolling restart", func(ctx context.Context) {
			old, loop := must(cluster.Restarts(ctx, ns.Group())), startEgressLoop(ctx, "by-name")
			must(cluster.Kubectl(ctx, "", "-n", rig.ProxyNamespace, "rollout", "restart", "statefulset/"+ns.Name))
			for uid := range old {
				Eventually(ctx, cluster.Restarts).WithArguments(ns.Group()).ShouldNot(HaveKey(uid))
			}
			awaitGroup(ctx, 2)
			loop.expectNoLoss(ctx)
		})
	})

	// rig.Timeout is a third of the grace period.
	It("is deleted without waiting out the grace period, though Services still use it", func(ctx context.Context) {
		readyService(ctx, "by-name")
		must(ns.Kubectl(ctx, "delete", "proxygroup", ns.Name, "--timeout", rig.Timeout.String()))
		Expect(cluster.ProxyPods(ctx, ns.Group())).To(BeEmpty())
		Eventually(ctx, readyCondition).WithArguments("by-name").Should(blame(meta.ReasonProxyGroupNotFound, ns.Name))
	})
})
