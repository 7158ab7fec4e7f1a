// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
)

var _ = Describe("A class with static endpoints", func() {
	var (
		class *proxyv1alpha1.ProxyClass
		group fixture.Group
	)
	BeforeEach(func() {
		// The API server picks ports above these for Services that name none.
		class = env.ProxyClass(proxyv1alpha1.ProxyClassSpec{StaticEndpoints: &proxyv1alpha1.StaticEndpoints{NodePort: proxyv1alpha1.NodePortEndpoints{
			Ports: []proxyv1alpha1.PortRange{{Port: 30010, EndPort: 30012}}, Selector: map[string]string{"pool": env.Namespace},
		}}})
		group = env.IngressGroup(env.Namespace, 2)
		group.Object.Spec.ProxyClass = class.Name
		env.Create(class)
	})
	// addNode adds a node with an address that nothing dials.
	addNode := func(address string) *corev1.Node {
		GinkgoHelper()
		node := &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: hostname(address), Labels: map[string]string{"pool": env.Namespace}},
			Status: corev1.NodeStatus{
				Addresses:  []corev1.NodeAddress{{Type: corev1.NodeExternalIP, Address: address}},
				Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			},
		}
		env.Create(node)
		return node
	}
	offered := func(replica fixture.Replica) func() string {
		return func() string {
			if config := replica.Loaded().Config; config != nil {
				return fmt.Sprint(config.StaticEndpoints)
			}
			return ""
		}
	}
	nodePortOf := func(replica fixture.Replica) *corev1.Service {
		return &corev1.Service{ObjectMeta: fixture.InProxyNamespace(replica.Name + "-nodeport")}
	}

	It("gives each replica a port that is free, says when none is left, and takes it back on a scale-down", func() {
		squatter := env.Service("squatter", nil)
		squatter.Spec.Type, squatter.Spec.Ports[0].NodePort = corev1.ServiceTypeNodePort, 30010
		env.Create(squatter)
		addNode("192.0.2.1")
		group.Start()
		Expect(group.Object.Status.Devices).To(HaveExactElements(
			HaveField("StaticEndpoints", ConsistOf("192.0.2.1:30011")), HaveField("StaticEndpoints", ConsistOf("192.0.2.1:30012"))))
		pod := group.Replica(0).Pod()

		group.Scale(3)
		env.AwaitNotReady(group.Object, meta.ReasonStaticEndpointsUnavailable, "no NodePort is free", group.Replica(2).Name)
		Eventually(env.Object(group.Object)).Should(HaveField("Status.ReadyReplicas", int32(3)))

		env.Delete(squatter)
		env.Edit(class, func() { class.Spec.StaticEndpoints.NodePort.Ports[0].EndPort = 30013 })
		env.AwaitReady(group.Object, "3 of 3")
		Eventually(offered(group.Replica(2))).Should(MatchRegexp(`^\[192.0.2.1:3001[03]\]$`))
		Expect(offered(group.Replica(0))()).To(Equal("[192.0.2.1:30011]"))

		group.Scale(1)
		env.AwaitGone(nodePortOf(group.Replica(1)))
		env.AwaitGone(nodePortOf(group.Replica(2)))
		env.Edit(class, func() { class.Spec.StaticEndpoints.NodePort.Ports = []proxyv1alpha1.PortRange{{Port: 30020}} })
		Eventually(offered(group.Replica(0))).Should(Equal("[192.0.2.1:30020]"))
		Expect(group.Replica(0).Pod()).To(fixture.BeSameRunAs(pod))

		env.Delete(group.Object)
		group.AwaitReleased()
	})

	It("follows the nodes with no restart, and writes nothing for one that it does not need", func(ctx SpecContext) {
		connector := fixture.Connector(env.Namespace, "10.0.0.0/8")
		connector.Spec.ProxyClass = class.Name
		replica := env.FleetOf(connector).Replica(0)
		env.Create(connector)
		env.AwaitNotReady(connector, meta.ReasonStaticEndpointsUnavailable, "ExternalIP")
		Eventually(env.Object(connector)).Should(HaveField("Status.ReadyReplicas", int32(1)))
		pod := replica.Pod()

		second, third := addNode("192.0.2.2"), addNode("192.0.2.3")
		Eventually(offered(replica)).Should(Equal("[192.0.2.2:30010 192.0.2.3:30010]"))
		env.AwaitReady(connector)
		var first *corev1.Node
		Expect(env.WritesDuring(func() { first = addNode("192.0.2.1") })).To(Or(BeEmpty(), HaveEach(HaveField("Resource", "pods"))),
			"only the last change's pushes may still come")

		second.Status.Conditions[0].Status = corev1.ConditionUnknown
		Expect(env.Client.Status().Update(ctx, second)).To(Succeed())
		Eventually(offered(replica)).Should(Equal("[192.0.2.1:30010 192.0.2.3:30010]"))
		env.Edit(first, func() { first.Labels = nil })
		env.Delete(third)
		Eventually(offered(replica)).Should(Equal("[]"))
		Expect(replica.Pod()).To(fixture.BeSameRunAs(pod))
	})
})
