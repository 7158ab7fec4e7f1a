// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build e2e

package e2e

import (
	"context"
	"net"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
)

var _ = Describe("An exposed Service", Ordered, ContinueOnFailure, func() {
	BeforeAll(func(ctx context.Context) {
		useNamespace(ctx, "service")
		must(ns.Apply(ctx, rig.Echo("web"), `
apiVersion: v1
kind: Service
metadata: {name: balanced}
spec:
  type: LoadBalancer
  loadBalancerClass: tailscale
  selector: {app: web}
  ports:
  - {name: http, port: 80, targetPort: 8080}
  - {name: tcp, port: 9000}
  - {name: udp, port: 9000, protocol: UDP}
---
apiVersion: v1
kind: Service
metadata:
  name: annotated
  annotations: {tailscale.com/expose: "true", tailscale.com/tags: "tag:test-web"}
spec:
  selector: {app: web}
  ports: [{port: 80, targetPort: 8080}]
---
apiVersion: v1
kind: Service
metadata:
  name: alias
  annotations: {tailscale.com/expose: "true"}
spec: {type: ExternalName, externalName: web.$NS.svc.cluster.local}`))
		for _, name := range []string{"balanced", "annotated", "alias"} {
			readyService(ctx, name)
		}
	})

	DescribeTable("answers the laptop over HTTP", func(ctx context.Context, name string) {
		Eventually(ctx, cluster.Fetch).WithArguments("http://" + ns.FQDN(name)).Should(beAnsweredBy("web"))
	},
		Entry("by its load balancer class", "balanced"),
		Entry("by the expose annotation", "annotated"),
		Entry("when it is an ExternalName", "alias"),
	)

	DescribeTable("carries other ports", func(ctx context.Context, network string) {
		Eventually(ctx, cluster.Probe).WithArguments(network, ns.FQDN("balanced")+":9000").Should(Equal("web"))
	}, Entry("over TCP", "tcp"), Entry("over UDP", "udp"))

	It("cannot be reached from the laptop at its ClusterIP", func(ctx context.Context) {
		direct := "http://" + net.JoinHostPort(readyService(ctx, "balanced").Spec.ClusterIP, "80")
		Eventually(ctx, ns.FetchFrom).WithArguments("web", direct).Should(beAnsweredBy("web"))
		Expect(cluster.Fetch(ctx, direct)).Error().To(MatchError(syscall.EHOSTUNREACH))
	})

	It("shows its name and a working address in status", func(ctx context.Context) {
		addresses := readyService(ctx, "balanced").Status.LoadBalancer.Ingress
		ip := must(cluster.Device(ctx, ns.FQDN("balanced"))).Addresses[0]
		Expect(addresses).To(ConsistOf(HaveField("Hostname", ns.FQDN("balanced")), HaveField("IP", ip)))
		Eventually(ctx, cluster.Fetch).WithArguments("http://" + ip).Should(beAnsweredBy("web"))
	})

	It("has the tags it asks for, or the default", func(ctx context.Context) {
		Expect(cluster.Device(ctx, ns.FQDN("annotated"))).To(HaveField("Tags", ConsistOf("tag:test-web")))
		Expect(cluster.Device(ctx, ns.FQDN("balanced"))).To(HaveField("Tags", ConsistOf("tag:k8s")))
	})

	It("has a proxy that reports on its state store by Events on its Pod", func(ctx context.Context) {
		pod := must(cluster.ProxyPod(ctx, ns.Key("balanced")))
		Eventually(ctx, events).WithArguments(client.ObjectKeyFromObject(pod)).Should(ContainElement(And(
			HaveField("Reason", "TailscaledStateUpdated"), HaveField("InvolvedObject.UID", pod.UID))))
	})

	It("changes its hostname without a restart", func(ctx context.Context) {
		restarts := must(cluster.Restarts(ctx, ns.Key("annotated")))
		device := must(cluster.Device(ctx, ns.FQDN("annotated")))

		must(ns.Kubectl(ctx, "annotate", "service", "annotated", "tailscale.com/hostname="+ns.Name+"-renamed"))
		Eventually(ctx, cluster.Fetch).WithArguments("http://" + ns.FQDN("renamed")).Should(beAnsweredBy("web"))
		Eventually(ctx, readyCondition).WithArguments("annotated").Should(HaveField("Message", ContainSubstring(ns.FQDN("renamed"))))

		Expect(cluster.Device(ctx, ns.FQDN("renamed"))).To(HaveField("NodeID", device.NodeID))
		Expect(cluster.Restarts(ctx, ns.Key("annotated"))).To(Equal(restarts))
	})

	It("keeps its device when its proxy's Pod is replaced", func(ctx context.Context) {
		device := must(cluster.Device(ctx, ns.FQDN("balanced")))
		old := must(cluster.ProxyPod(ctx, ns.Key("balanced")))

		Expect(cluster.Client.Delete(ctx, old)).To(Succeed())
		Eventually(ctx, cluster.ProxyPod).WithArguments(ns.Key("balanced")).ShouldNot(HaveField("UID", old.UID))
		Eventually(ctx, cluster.Fetch).WithArguments("http://" + ns.FQDN("balanced")).Should(beAnsweredBy("web"))
		Expect(cluster.Device(ctx, ns.FQDN("balanced"))).To(HaveField("NodeID", device.NodeID))
	})
})
