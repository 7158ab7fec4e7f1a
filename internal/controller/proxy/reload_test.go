// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/test/fakeproxy"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
)

var _ = Describe("A change of config", func() {
	rename := func(svc *corev1.Service, name string) {
		GinkgoHelper()
		env.Annotate(svc, keyHostname, hostname(name))
		env.AwaitReady(svc, fqdn(name))
	}

	DescribeTable("restarts only a proxy that is too old to reload",
		func(release string, restarts bool) {
			env.Create(env.ProxyClass(fixture.WithImage("tailscale/tailscale:" + release)))
			svc, fleet := exposed(fixture.Annotations{keyProxyClass: env.Namespace})
			pod, device := fleet.Replica(0).Pod(), fleet.Devices()[0]

			rename(svc, "renamed")
			Expect(fleet.Devices()).To(ConsistOf(And(HaveField("ID", device.ID), HaveField("FQDN", fqdn("renamed")))))
			if restarts {
				Expect(fleet.Replica(0).Pod().UID).NotTo(Equal(pod.UID))
			} else {
				Expect(fleet.Replica(0).Pod()).To(fixture.BeSameRunAs(pod))
			}
		},
		Entry("the current release", "v1.102.5", false),
		Entry("the first that reloads", "v1.80.0", false),
		Entry("one that reports a low capability version", "v1.78.1", true),
		Entry("one that reports none", "v1.76.6", true),
	)

	It("is pending until the proxy echoes it", func() {
		svc, fleet := exposed(nil)
		resume := fleet.Hold(fakeproxy.Config)
		env.Annotate(svc, keyHostname, hostname("renamed"))
		env.AwaitNotReady(svc, meta.ReasonConfigPending)
		Expect(svc.Status.LoadBalancer.Ingress).To(ContainElement(HaveField("Hostname", fqdn("web"))))
		resume()
		env.AwaitReady(svc, fqdn("renamed"))
	})

	It("is pushed again if kubelet first delivers the old content", func() {
		svc, fleet := exposed(nil)
		pod := fleet.Replica(0).Pod()
		env.Proxies.SetStaleRefresh(true)
		DeferCleanup(env.Proxies.SetStaleRefresh, false)
		rename(svc, "renamed")
		Expect(fleet.Replica(0).Pod()).To(fixture.BeSameRunAs(pod))
	})

	It("reaches a proxy that missed it while booting", func() {
		svc := env.LoadBalancer("web", nil)
		proxy, resume := env.FleetOf(svc).Replica(0), env.FleetOf(svc).Hold(fakeproxy.Login)
		env.Create(svc)
		Eventually(proxy.Loaded).Should(HaveField("Config", Not(BeNil())))
		env.Annotate(svc, keyHostname, hostname("renamed"))
		Eventually(proxy.Config).Should(HaveField("Data", ContainElement(ContainSubstring(hostname("renamed")))))
		Expect(env.Proxies.RefreshVolumes(proxy.Name)).To(Succeed())
		resume()
		env.AwaitReady(svc, fqdn("renamed"))
	})
})
