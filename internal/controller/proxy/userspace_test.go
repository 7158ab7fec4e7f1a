// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyclass"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
)

var _ = Describe("A class with the mode Userspace", func() {
	var (
		class   *proxyv1alpha1.ProxyClass
		classed fixture.Annotations
	)
	BeforeEach(func() {
		class, classed = env.ProxyClass(fixture.WithMode(proxyv1alpha1.NetworkingUserspace)), fixture.Annotations{keyProxyClass: env.Namespace}
		env.Create(class)
	})
	setMode := func(mode proxyv1alpha1.NetworkingMode) {
		GinkgoHelper()
		env.Edit(class, func() { class.Spec = fixture.WithMode(mode) })
	}
	forwards := func(fleet fixture.Fleet) func() []string {
		return func() []string {
			var all []string
			if serve := fleet.Replica(0).Loaded().Serve; serve != nil {
				for port, handler := range serve.TCP {
					all = append(all, fmt.Sprint(port, " to ", handler.TCPForward))
				}
			}
			return all
		}
	}

	It("serves a Service's TCP ports, follows them with no restart, and says which ports it cannot", func() {
		svc, fleet := exposed(classed)
		pod, to := fleet.Replica(0).Pod(), " to "+svc.Spec.ClusterIP
		Expect(forwards(fleet)()).To(ConsistOf("80" + to + ":80"))

		udp := corev1.ServicePort{Name: "dns", Port: 53, Protocol: corev1.ProtocolUDP}
		env.Edit(svc, func() { svc.Spec.Ports = []corev1.ServicePort{{Name: "tls", Port: 443}, udp} })
		env.AwaitNotReady(svc, meta.ReasonNeedsKernel, "UDP port 53", "Capabilities", "The TCP ports are served")
		Expect(forwards(fleet)()).To(ConsistOf("443" + to + ":443"))
		Expect(svc.Status.LoadBalancer.Ingress).NotTo(BeEmpty())
		Expect(fleet.Replica(0).Pod()).To(fixture.BeSameRunAs(pod))
	})

	It("keeps a Service's device when the mode changes and changes back", func() {
		svc, fleet := exposed(classed)
		setMode(proxyv1alpha1.NetworkingCapabilities)
		Eventually(fleet.Replica(0).Loaded).Should(HaveField("Env", HaveKeyWithValue("TS_DEST_IP", svc.Spec.ClusterIP)))
		env.AwaitReady(svc)

		setMode(proxyv1alpha1.NetworkingUserspace)
		Eventually(fleet.Replica(0).Loaded).Should(HaveField("Env", HaveKeyWithValue("TS_USERSPACE", "true")))
		Eventually(forwards(fleet)).Should(ConsistOf("80 to " + svc.Spec.ClusterIP + ":80"))
		env.AwaitReady(svc)
		Expect(fleet.Keys()).To(HaveLen(1))
	})

	It("makes nothing for what needs the kernel, and names the alternative", func() {
		egress := env.ExternalName("out", fixture.Annotations{keyProxyClass: class.Name, keyTailnetIP: "100.64.9.9"})
		forward := env.Ingress("shop", fixture.Annotations{keyProxyClass: class.Name, keyForwardCluster: "true"}, fixture.Prefix("/", "web"))
		dns, group := env.LoadBalancer("dns", classed), env.EgressGroup(env.Namespace, 1)
		dns.Spec.Ports[0].Protocol, group.Object.Spec.ProxyClass = corev1.ProtocolUDP, class.Name
		carried := env.ExternalName("carried", fixture.Annotations{"tailscale.com/proxy-group": group.Object.Name, keyTailnetIP: "100.64.9.9"})
		carried.Spec.Ports = []corev1.ServicePort{{Port: 80}}
		env.Create(env.Service("web", nil), egress, forward, dns, group.Object, carried)

		env.AwaitNotReady(egress, meta.ReasonNeedsKernel, "egress", "Capabilities or Privileged")
		env.AwaitNotReady(group.Object, meta.ReasonNeedsKernel, "egress")
		env.AwaitNotReady(carried, meta.ReasonNeedsKernel, group.Object.Name, "Capabilities or Privileged")
		env.AwaitNotReady(dns, meta.ReasonNeedsKernel, "UDP port 80")
		env.AwaitEvent(forward, meta.ReasonNeedsKernel, "cluster traffic")
		for _, fleet := range []fixture.Fleet{env.FleetOf(egress), env.FleetOf(forward), env.FleetOf(dns)} {
			Expect(fleet.Remains()).To(BeEmpty())
		}
		Expect(group.Keys()).To(BeEmpty())
	})

	It("leaves an egress proxy that already runs as it is", func() {
		setMode(proxyv1alpha1.NetworkingPrivileged)
		env.AwaitReady(class)
		svc := env.ExternalName("out", fixture.Annotations{keyProxyClass: class.Name, keyTailnetIP: "100.64.9.9"})
		env.Create(svc)
		env.AwaitReady(svc)
		fleet, alias := env.FleetOf(svc), svc.Spec.ExternalName
		pod := fleet.Replica(0).Pod()

		setMode(proxyv1alpha1.NetworkingUserspace)
		env.AwaitNotReady(svc, meta.ReasonNeedsKernel)
		Expect(svc.Spec.ExternalName).To(Equal(alias))
		Expect(fleet.StatefulSet().Generation).To(BeEquivalentTo(1))
		Expect(fleet.Replica(0).Pod()).To(fixture.BeSameRunAs(pod))
	})

	It("has Pods that the Pod Security level restricted admits, unlike the other modes", func(ctx SpecContext) {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: env.Namespace}}
		env.Edit(namespace, func() { namespace.Labels["pod-security.kubernetes.io/enforce"] = "restricted" })
		admit := func(role workload.Role, mode proxyv1alpha1.NetworkingMode) error {
			objects := workload.DesiredFleet{
				Settings: workload.Settings{Namespace: env.Namespace, Image: proxyclass.DefaultImage},
				Owner:    workload.GroupOwner("edge"), Role: role, Replicas: 1, Class: fixture.WithMode(mode),
			}.Objects()
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: "proxy"}}
			pod.Spec = objects[len(objects)-1].(*appsv1.StatefulSet).Spec.Template.Spec
			return env.Client.Create(ctx, pod, client.DryRunAll)
		}
		for _, role := range []workload.Role{workload.IngressGroup(), workload.Ingress(false), workload.ExposeName("db"), workload.Connector(false)} {
			Eventually(admit).WithArguments(role, proxyv1alpha1.NetworkingCapabilities).Should(MatchError(ContainSubstring("violates PodSecurity")))
			Expect(admit(role, proxyv1alpha1.NetworkingUserspace)).To(Succeed())
		}
	})
})
