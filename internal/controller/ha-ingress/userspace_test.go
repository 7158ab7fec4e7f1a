// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
)

var _ = Describe("An ingress group in userspace", func() {
	var (
		class *proxyv1alpha1.ProxyClass
		group fixture.Group
		db    *corev1.Service
	)
	BeforeEach(func() {
		class, group = env.ProxyClass(fixture.WithMode(proxyv1alpha1.NetworkingUserspace)), env.IngressGroup(env.Namespace, 1)
		group.Object.Spec.ProxyClass = class.Name
		db = env.LoadBalancer("db", fixture.Annotations{"tailscale.com/proxy-group": env.Namespace})
		env.Create(class, group.Object, readyEndpoints("db"))
	})
	forwardPort80 := func() OmegaMatcher {
		return HaveField("TCP", And(HaveLen(1), HaveKeyWithValue(uint16(80), HaveField("TCPForward", db.Spec.ClusterIP+":80"))))
	}
	layer3 := func() int { return len(group.Replica(0).Loaded().Layer3) }

	It("listens on a Service's TCP ports, and keeps its addresses when the mode changes and changes back", func() {
		env.Create(db)
		env.AwaitReady(db)
		Expect(applied(group.Replica(0), "db")()).To(forwardPort80())
		addresses := onTailnet("db")().Addrs

		env.Edit(class, func() { class.Spec = fixture.WithMode(proxyv1alpha1.NetworkingCapabilities) })
		Eventually(layer3).Should(Equal(1))
		Eventually(advertised(group.Replica(0))).Should(ConsistOf(svcName("db")))
		env.AwaitReady(db)
		Expect(applied(group.Replica(0), "db")().TCP).To(BeEmpty())

		env.Edit(class, func() { class.Spec = fixture.WithMode(proxyv1alpha1.NetworkingUserspace) })
		Eventually(group.Replica(0).Loaded).Should(HaveField("Env", HaveKeyWithValue("TS_USERSPACE", "true")))
		Eventually(applied(group.Replica(0), "db")).Should(forwardPort80())
		Eventually(onTailnet("db")).Should(And(HaveField("Addrs", addresses), HaveField("Ports", ConsistOf("tcp:80")), HaveField("RoutedTo", Not(BeEmpty()))))
		env.AwaitReady(db)
	})

	It("says that UDP ports and a passthrough need the kernel, and serves the rest", func() {
		udp := corev1.ServicePort{Name: "dns", Port: 53, Protocol: corev1.ProtocolUDP}
		db.Spec.Ports = append(db.Spec.Ports, udp)
		dns, passthrough := env.LoadBalancer("dns", db.Annotations), newPassthrough("raw", "web")
		dns.Spec.Ports = []corev1.ServicePort{udp}
		env.Create(db, dns, passthrough)

		env.AwaitNotReady(db, meta.ReasonNeedsKernel, "UDP port 53", "Capabilities", "The TCP ports are served")
		Expect(db.Status.LoadBalancer.Ingress).NotTo(BeEmpty())
		env.AwaitNotReady(dns, meta.ReasonNeedsKernel, "Capabilities")
		env.AwaitNotReady(passthrough, meta.ReasonNeedsKernel, "a passthrough", "TCP listeners")
		Expect(applied(group.Replica(0), "db")()).To(forwardPort80())
		Expect(advertised(group.Replica(0))()).To(ConsistOf(svcName("db")))
	})
})
