// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/test/fakeproxy"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
)

var _ = Describe("A Connector", func() {
	var (
		connector *proxyv1alpha1.Connector
		fleet     fixture.Fleet
	)
	BeforeEach(func() {
		connector = fixture.Connector(env.Namespace, "10.40.0.0/14", "fd7a:115c:a1e0:b1a:0:7:a01:100/120")
		fleet = env.FleetOf(connector)
	})
	routes := func() string { return fmt.Sprint(fleet.Devices()[0].AdvertisedRoutes) }
	// change edits the spec, and waits until the Connector says that the edit is in force.
	change := func(edit func(spec *proxyv1alpha1.ConnectorSpec)) {
		GinkgoHelper()
		env.Edit(connector, func() { edit(&connector.Spec) })
		env.AwaitReady(connector)
	}

	It("is Ready only once its device is up, shows it, and leaves nothing when it goes", func() {
		resume := fleet.Hold(fakeproxy.Login)
		env.Create(connector)
		fleet.Replica(0).Pod()
		Eventually(env.Conditions(connector)).Should(fixture.HaveCondition("ConnectorReady", metav1.ConditionFalse, "ConnectorCreating"))
		Expect(connector.Status).To(And(HaveField("SubnetRoutes", ""), HaveField("Hostname", "")))

		resume()
		env.AwaitReady(connector)
		device := fleet.Devices()[0]
		Expect(routes()).To(Equal("[10.40.0.0/14 fd7a:115c:a1e0:b1a:0:7:a01:100/120]"))
		Expect(connector.Status).To(And(
			HaveField("Conditions", fixture.HaveCondition("ConnectorReady", metav1.ConditionTrue, "ConnectorCreated")),
			HaveField("SubnetRoutes", "10.40.0.0/14,fd7a:115c:a1e0:b1a:0:7:a01:100/120"), HaveField("IsExitNode", false),
			HaveField("Hostname", fqdn("connector")), HaveField("TailnetIPs", ConsistOf(device.Addresses[0].String(), device.Addresses[1].String())),
		))

		env.Delete(connector)
		env.AwaitGone(connector)
		Expect(fleet.Remains()).To(BeEmpty())
	})

	It("changes its routes and roles with no restart, and withdraws what it no longer has", func() {
		env.Create(connector)
		env.AwaitReady(connector)
		pod := fleet.Replica(0).Pod()
		isAppConnector := func() bool { return fleet.Replica(0).Loaded().Prefs.AppConnector.Advertise }

		resume := fleet.Hold(fakeproxy.Config)
		env.Edit(connector, func() { connector.Spec.SubnetRouter.AdvertiseRoutes = []proxyv1alpha1.Route{"192.0.2.0/24"} })
		env.AwaitNotReady(connector, meta.ReasonConfigPending)
		Expect(connector.Status.SubnetRoutes).To(HavePrefix("10.40.0.0/14"), "the status follows the device, not the spec")
		resume()
		env.AwaitReady(connector)
		Eventually(routes).Should(Equal("[192.0.2.0/24]"))

		change(func(spec *proxyv1alpha1.ConnectorSpec) { spec.SubnetRouter, spec.ExitNode = nil, true })
		Eventually(routes).Should(Equal("[0.0.0.0/0 ::/0]"))
		Expect(connector.Status).To(And(HaveField("SubnetRoutes", ""), HaveField("IsExitNode", true)))

		change(func(spec *proxyv1alpha1.ConnectorSpec) {
			spec.ExitNode, spec.AppConnector = false, &proxyv1alpha1.AppConnector{Routes: []proxyv1alpha1.Route{"198.51.100.0/24"}}
		})
		Eventually(routes).Should(Equal("[198.51.100.0/24]"))
		Eventually(isAppConnector).Should(BeTrue())
		Expect(connector.Status).To(And(HaveField("IsAppConnector", true), HaveField("IsExitNode", false)))

		change(func(spec *proxyv1alpha1.ConnectorSpec) { spec.AppConnector.Routes = nil })
		Eventually(routes).Should(Equal("[]"))

		change(func(spec *proxyv1alpha1.ConnectorSpec) { spec.AppConnector, spec.ExitNode = nil, true })
		Eventually(isAppConnector).Should(BeFalse())
		Expect(connector.Status.IsAppConnector).To(BeFalse())
		Expect(fleet.Replica(0).Pod()).To(fixture.BeSameRunAs(pod))
	})

	It("scales under its tailscale.com name with no restart", func() {
		original := &compatv1alpha1.Connector{ObjectMeta: connector.ObjectMeta, Spec: connector.Spec}
		original.Spec.HostnamePrefix = hostname("r")
		env.Create(original)
		env.AwaitReady(original, fqdn("r-0"))
		pod := fleet.Replica(0).Pod()

		_, stderr, err := env.Kubectl("", "scale", "connectors.tailscale.com", original.Name, "--replicas=3")
		Expect(err).NotTo(HaveOccurred(), stderr)
		env.AwaitReady(original, "3 of 3")
		Expect(original.Status.Devices).To(HaveExactElements(
			HaveField("Hostname", fqdn("r-0")), HaveField("Hostname", fqdn("r-1")), HaveField("Hostname", fqdn("r-2"))))
		Expect(fleet.Devices()).To(HaveEach(HaveField("AdvertisedRoutes", HaveLen(2))))

		env.Edit(original, func() { original.Spec.Replicas = new(int32(1)) })
		env.AwaitReady(original, fqdn("r-0"))
		Eventually(fleet.Devices).Should(ConsistOf(HaveField("Name", hostname("r-0"))))
		Expect(fleet.Replica(0).Pod()).To(fixture.BeSameRunAs(pod))
	})

	It("takes the operator's default class and networking mode", func() {
		env.RestartManagerWith("--proxy-default-class="+env.Namespace, "--proxy-networking=userspace")
		env.Create(connector)
		env.AwaitNotReady(connector, meta.ReasonProxyClassNotFound, env.Namespace)
		env.Create(env.ProxyClass(fixture.WithPod(proxyv1alpha1.Pod{Labels: map[string]string{"team": "net"}})))
		env.AwaitReady(connector)
		Expect(fleet.Replica(0).Pod().Labels).To(HaveKeyWithValue("team", "net"))
		Expect(fleet.Replica(0).Loaded().Env).To(HaveKeyWithValue("TS_USERSPACE", "true"))
	})
})
