// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway_test

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
	"github.com/tailnet-operator/tailnet-operator/test/specs"
)

var _ = Describe("A Gateway", func() {
	It("is one Tailscale Service, is Programmed only once a router has its config, and leaves nothing behind", func() {
		resume := holdRouters()
		s := newSite()
		env.Create(s.gateway)
		Eventually(env.Conditions(s.gateway)).Should(fixture.HaveCondition("Programmed", metav1.ConditionFalse, "Pending", "waiting for the routers"))
		resume()
		env.AwaitProgrammed(s.gateway)
		addresses := s.onTailnet().Addrs
		Expect(s.gateway.Status.Addresses).To(HaveExactElements(HaveField("Value", addresses[0].String()), HaveField("Value", addresses[1].String())))
		Expect(addresses[0].Is4()).To(BeTrue())

		By("pointing the proxy at the socket that the router has")
		socket := s.router.Table()()[fixture.EntryName("Gateway", s.gateway)].Gateway.Ports[0].Socket
		Expect(s.router.Loaded().Serve.Services).To(ConsistOf(HaveField("TCP", ConsistOf(And(
			HaveField("TCPForward", socket.String()), HaveField("ProxyProtocol", 2),
		)))))

		env.Delete(s.gateway)
		env.AwaitGone(s.gateway)
		Expect(s.onTailnet()).To(BeZero())
		Eventually(s.router.Table()).Should(BeEmpty())
		env.Delete(s.group.Object)
		s.group.AwaitReleased()
	})

	It("gives the routers its own certificate as it is renewed, and the tailnet's once that is issued", func() {
		s, own := newSite(), specs.TLSSecret(env.Namespace, "wildcard", "*.corp.example")
		tailnet := specs.Listener("tailnet", gatewayv1.HTTPSProtocolType, 8443)
		tailnet.TLS = &gatewayv1.ListenerTLSConfig{Options: map[gatewayv1.AnnotationKey]gatewayv1.AnnotationValue{"tailscale.com/certificate": "tailnet"}}
		s.gateway.Spec.Listeners = []gatewayv1.Listener{specs.HTTPSListener(own.Name), tailnet}
		env.Create(s.gateway)
		Eventually(env.Conditions(s.gateway)).Should(fixture.HaveCondition("ResolvedRefs", metav1.ConditionFalse, "ListenersNotResolved", "cert-manager"))
		env.AwaitProgrammed(s.gateway)
		Expect(s.router.Table()()).To(HaveKey(fmt.Sprintf("Secret/tailscale/%s-corp.%s", env.Namespace, faketailnet.DefaultDomain)))

		loaded := func() OmegaMatcher {
			return HaveKeyWithValue(fixture.EntryName("Secret", own), HaveField("Certificate.Chain", string(own.Data[corev1.TLSCertKey])))
		}
		env.Create(own)
		Eventually(s.router.Table()).Should(loaded())
		env.Edit(own, func() { own.Data = specs.TLSSecret("", "", "*.corp.example").Data })
		Eventually(s.router.Table()).Should(loaded())
	})

	It("keeps its address without its class, and gives it up for another controller's", func() {
		s := startSite()
		before := s.onTailnet()
		env.Delete(s.class)
		Eventually(env.Conditions(s.gateway)).Should(fixture.HaveCondition("Accepted", metav1.ConditionFalse, "Pending", "create it again"))
		env.AwaitQuiet()
		Expect(s.onTailnet()).To(Equal(before))
		Expect(s.router.Table()()).To(HaveKey(fixture.EntryName("Gateway", s.gateway)))

		theirs := specs.GatewayClass(env.Namespace + "-theirs")
		theirs.Spec.ControllerName = "example.com/other"
		env.Create(theirs)
		env.Edit(s.gateway, func() { s.gateway.Spec.GatewayClassName = gatewayv1.ObjectName(theirs.Name) })
		Eventually(env.Object(s.gateway)).Should(And(HaveField("Finalizers", BeEmpty()), HaveField("Status.Addresses", BeEmpty())))
		Expect(s.onTailnet()).To(BeZero())
		Expect(env.Object(theirs)()).To(HaveField("Status.Conditions", ConsistOf(HaveField("Status", metav1.ConditionUnknown))))
	})

	It("moves to another group with its address, and stays on the old routers until the new ones answer", func() {
		s := startSite()
		before, next, entry := s.onTailnet().Addrs, env.RouterGroup(env.Namespace+"-next", 1), fixture.EntryName("Gateway", s.gateway)
		env.Annotate(s.gateway, "tailscale.com/proxy-group", next.Object.Name)
		Eventually(env.Conditions(s.gateway)).Should(fixture.HaveCondition("Programmed", metav1.ConditionFalse, "AddressNotAssigned", next.Object.Name))
		env.WhileManagerIsDown(func() {})
		env.AwaitQuiet()
		Expect(s.router.Table()()).To(HaveKey(entry))

		next.Start()
		env.AwaitProgrammed(s.gateway)
		Expect(next.Replica(0).Table()()).To(HaveKey(entry))
		Expect(s.onTailnet().Addrs).To(Equal(before))
		Eventually(s.router.Table()).Should(BeEmpty())
	})

	It("says what a group without routers lacks, and leaves that group no key when its routers go", func() {
		s := startSite()
		env.Edit(s.group.Object, func() { s.group.Object.Spec.Router = nil })
		Eventually(env.Conditions(s.gateway)).Should(fixture.HaveCondition("Programmed", metav1.ConditionFalse, "AddressNotAssigned", "router: {}"))
		Eventually(env.Conditions(s.class)).Should(fixture.HaveCondition("Accepted", metav1.ConditionFalse, "InvalidParameters", "router: {}"))
		Eventually(s.group.Secrets).ShouldNot(ContainElement(Satisfy(workload.IsForRouters)))
		Expect(s.onTailnet()).NotTo(BeZero())
	})

	It("is held to its namespace's ProxyGroupPolicy", func() {
		s := newSite()
		limits := &proxyv1alpha1.ProxyGroupPolicy{
			ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: "limits"},
			Spec:       proxyv1alpha1.ProxyGroupPolicySpec{Ingress: []proxyv1alpha1.AllowedName{proxyv1alpha1.AnyName}},
		}
		limits.Spec.Hostnames = &[]proxyv1alpha1.HostnamePattern{"shop-*"}
		env.Create(limits)
		env.AwaitReady(limits)
		env.Create(s.gateway)
		Eventually(env.Conditions(s.gateway)).Should(fixture.HaveCondition("Programmed", metav1.ConditionFalse, "AddressNotAssigned", "shop-*"))
		Expect(s.onTailnet()).To(BeZero())

		env.Annotate(s.gateway, "tailscale.com/hostname", "shop-"+env.Namespace)
		env.AwaitProgrammed(s.gateway)
	})

	It("reports a table that cannot be stored", func() {
		s := startSite()
		lift := env.RefuseWrites("secrets")
		route := env.HTTPRoute("web", s.gateway)
		env.Create(route)
		env.AwaitEvent(s.gateway, meta.ReasonRejected, fixture.Refusal)
		lift()
		Eventually(s.router.Table()).Should(HaveKey(fixture.EntryName("HTTPRoute", route)))
		env.AwaitProgrammed(s.gateway)
	})

	It("gets its address back when it vanishes and is restored", func() {
		s := startSite()
		before, saved := s.onTailnet().Addrs, env.Saved(s.gateway)
		env.WhileManagerIsDown(func() { env.ForceDelete(s.gateway) })
		Eventually(s.router.Table()).Should(BeEmpty())
		env.AwaitQuiet()
		env.AwaitProgrammed(env.Restore(saved...)[0].(*gatewayv1.Gateway))
		Expect(s.onTailnet().Addrs).To(Equal(before))
	})

	It("keeps its address while the CRDs are removed, and is served when they appear again", func(ctx context.Context) {
		s := startSite()
		before, saved := s.onTailnet().Addrs, env.Saved(s.gateway)
		_, _, err := env.Kubectl("", "delete", "crd", "gateways.gateway.networking.k8s.io", "httproutes.gateway.networking.k8s.io")
		Expect(err).NotTo(HaveOccurred())
		Eventually(s.router.Table()).Should(BeEmpty())
		env.WhileManagerIsDown(func() {})

		Expect(env.InstallGatewayCRDs(ctx)).To(Succeed())
		env.AwaitProgrammed(env.Restore(saved...)[0].(*gatewayv1.Gateway))
		Expect(s.onTailnet().Addrs).To(Equal(before))
		route := env.HTTPRoute("web", s.gateway)
		env.Create(route)
		Eventually(s.router.Table()).Should(HaveKey(fixture.EntryName("HTTPRoute", route)))
	})

	It("has routers that can read their own table and nothing else", func() {
		s := startSite()
		may := func(verb, object string) string {
			answer, _, _ := env.Kubectl("", "auth", "can-i", verb, object, "-n", "tailscale", "--as=system:serviceaccount:tailscale:"+s.group.Name()+".router")
			return answer
		}
		Expect(may("watch", "secrets/"+s.group.Name()+".routes-0")).To(Equal("yes\n"))
		for _, object := range []string{"secrets", "secrets/" + s.router.Name, "secrets/other.routes-0"} {
			Expect([]string{may("get", object), may("list", object)}).To(HaveEach("no\n"), object)
		}
		Expect(env.Client.Get(context.Background(), client.ObjectKey{Namespace: "tailscale", Name: s.router.Name}, &corev1.Secret{})).To(Succeed())
	})
})
