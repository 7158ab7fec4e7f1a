// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/pods"
	"github.com/tailnet-operator/tailnet-operator/internal/timing"
	"github.com/tailnet-operator/tailnet-operator/test/fakeproxy"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
	"github.com/tailnet-operator/tailnet-operator/test/testenv"
)

var _ = Describe("A replica of an egress group", Label("egress-group"), func() {
	const gate = "tailscale.com/egress-services"
	var group fixture.EgressGroup
	BeforeEach(func() { group = env.EgressGroup(env.Namespace, 1) })

	It("passes its gate only once a request to the health Service reaches it", func() {
		group.Start()
		health := group.Health()
		requests := func() int { return env.KubeProxy.Requests(health.Name) }
		resume, before := health.Hold(), requests()
		group.Scale(2)
		// The first replica answers them all, in rounds of three for each replica.
		Eventually(requests).Should(BeNumerically(">", before+6))
		Expect(pods.Gated(group.Replica(1).Pod(), gate)).To(BeTrue())
		resume()
		env.AwaitReady(group.Object, "2 of 2")
		Expect(pods.Has(group.Replica(1).Pod(), gate)).To(BeTrue())
	})

	It("stays out of the health Service until it forwards what the others do", func() {
		group.Start()
		svc, route := carry(egressVia(group, "out"))
		resume := group.Replica(1).Hold(fakeproxy.Config)
		group.Scale(2)
		Eventually(func() bool { return pods.Has(group.Replica(1).Pod(), corev1.ContainersReady) }).Should(BeTrue())
		env.Delete(&group.Health().Slices()[0]) // Its return shows a pass that has seen the new replica.
		Eventually(group.Health().Endpoints).Should(ConsistOf(group.Replica(0).Name + " IPv4"))
		Expect(pods.Gated(group.Replica(1).Pod(), gate)).To(BeTrue())
		resume()
		env.AwaitReady(group.Object, "2 of 2")
		Expect(route.Endpoints()).To(beEndpointsOf(group, 0, 1))
		awaitCarried(svc)
	})

	It("is up for five seconds before it shares the traffic of others", func() {
		group.Start()
		_, route := carry(egressVia(group, "out"))
		// The clock starts once the Pod runs, so that a slow start does not count as the wait.
		logIn := group.Replica(1).Hold(fakeproxy.Login)
		group.Scale(2)
		Eventually(group.Replica(1).Loaded).Should(HaveField("Config", Not(BeNil())))
		env.AwaitQuiet()
		loggedIn := time.Now()
		logIn()
		Eventually(route.Endpoints).Should(beEndpointsOf(group, 0, 1))
		Expect(time.Since(loggedIn)).To(BeNumerically(">=", timing.InTests(5*time.Second)))
		env.AwaitReady(group.Object, "2 of 2")
	})

	It("has six minutes and a hook to stop in, and leaves every slice as soon as it is told to", func() {
		group.Object.Spec.Replicas = new(int32(2))
		group.Start()
		_, route := carry(egressVia(group, "out"))
		leaving := group.Replica(1)
		Expect(leaving.Pod().Spec).To(And(
			HaveField("TerminationGracePeriodSeconds", HaveValue(BeEquivalentTo(360))),
			HaveField("Containers", ConsistOf(HaveField("Lifecycle.PreStop.HTTPGet.Path", "/internal-egress-services-preshutdown"))),
		))
		Expect(group.Config().Data).To(HaveKeyWithValue("hep-pings", "6"))
		Expect(group.Table()[route.Name].HealthCheckEndpoint).To(Equal("http://" + group.Health().Service().Spec.ClusterIP + ":9002/healthz"))

		leaving.Hold(fakeproxy.Termination)
		route.ExpectUnbroken(func() {
			group.Scale(1)
			Eventually(route.Endpoints).Should(beEndpointsOf(group, 0))
		})
		Eventually(group.Health().Endpoints).Should(ConsistOf(group.Replica(0).Name + " IPv4"))
		Eventually(group.Config).Should(HaveField("Data", HaveKeyWithValue("hep-pings", "3")))
	})

	It("is answered by the operator while it drains, if it is the last", func() {
		group.Start()
		svc, _ := carry(egressVia(group, "out"))
		resume := group.Hold(fakeproxy.Termination)
		group.Scale(0)
		Eventually(group.Health().Endpoints).Should(ConsistOf(testenv.OperatorIP))
		env.AwaitNotReady(svc, meta.ReasonNoReplicas, "scaled to zero")
		resume()
		Eventually(group.Health().Endpoints).Should(BeEmpty())

		group.Scale(1)
		env.AwaitReady(group.Object, "1 of 1")
		awaitCarried(svc)
	})

	DescribeTable("is answered by the operator while it drains, if the group is deleted", func(working bool) {
		if working {
			group.Start()
			carry(egressVia(group, "out"))
		} else {
			group.Hold(fakeproxy.Login)
			env.Create(group.Object)
			Eventually(group.Replica(0).Pod).Should(HaveField("Status.Phase", corev1.PodRunning))
		}
		health, resume := group.Health().Service(), group.Hold(fakeproxy.Termination)
		env.Delete(group.Object)
		Eventually(group.Replica(0).Pod).Should(HaveField("DeletionTimestamp", Not(BeNil())))
		Eventually(group.Health().Endpoints).Should(ConsistOf(testenv.OperatorIP))
		env.AwaitQuiet()
		Expect(env.Object(health.DeepCopy())()).To(HaveField("UID", health.UID))
		resume()
		group.AwaitReleased()
		group.Health().AwaitRemoved()
	}, Entry("as it works", true), Entry("as it is not ready", false))

	It("has no hook if its class moves the health check, and the group says so", func() {
		class := env.ProxyClass(fixture.WithContainer(proxyv1alpha1.Container{Env: []proxyv1alpha1.EnvVar{{Name: "TS_LOCAL_ADDR_PORT", Value: "[::]:9100"}}}))
		env.Create(class)
		group.Object.Spec.ProxyClass = class.Name
		group.Start()
		Expect(group.Replica(0).Pod().Spec.Containers[0].Lifecycle).To(BeNil())
		env.AwaitEvent(group.Object, meta.ReasonSettingIgnored, "TS_LOCAL_ADDR_PORT")
		env.AwaitReady(group.Object, "TS_LOCAL_ADDR_PORT")
		carry(egressVia(group, "out"))
		Expect(env.KubeProxy.Requests(group.Health().Name)).To(BeZero())
	})
})
