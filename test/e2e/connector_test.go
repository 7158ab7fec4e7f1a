// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net/netip"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"tailscale.com/net/tsaddr"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
)

// There is a Connector for each mode. Its class, and the echo server that it leads to, have the same name.
const (
	inKernel    = "kernel"
	inUserspace = "userspace"
)

var connectorModes = []TableEntry{Entry("in the kernel", inKernel), Entry("in userspace", inUserspace)}

func connector(name, roles string) string {
	return fmt.Sprintf(`
apiVersion: proxy.tailscale.com/v1alpha1
kind: Connector
metadata: {name: $NS-%[1]s}
spec: {hostname: $NS-%[1]s, proxyClass: $NS-%[1]s, %s}`, name, roles)
}

func subnetRouter(name string, route netip.Prefix) string {
	return connector(name, fmt.Sprintf("subnetRouter: {advertiseRoutes: [%q]}", route))
}

func connectorKey(name string) client.ObjectKey { return client.ObjectKey{Name: ns.Name + "-" + name} }

// readyConnector waits for a Connector to be Ready, and returns its status.
func readyConnector(ctx context.Context, name string) proxyv1alpha1.ConnectorStatus {
	GinkgoHelper()
	var connector proxyv1alpha1.Connector
	Eventually(ctx, cluster.Ready).WithArguments(connectorKey(name), &connector).Should(Succeed())
	return connector.Status
}

var _ = Describe("A Connector", Ordered, ContinueOnFailure, func() {
	routes := map[string]netip.Prefix{}
	restarts := map[string]map[types.UID]int32{}

	fetch := func(ctx context.Context, route netip.Prefix) (pod string, err error) {
		reply, err := cluster.Fetch(ctx, "http://"+netip.AddrPortFrom(route.Addr(), 80).String())
		return reply.Pod, err
	}
	failure := func(ctx context.Context, route netip.Prefix) error {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		_, err := fetch(ctx, route)
		return err
	}
	via := func(name string) netip.Prefix { return must(tsaddr.MapVia(7, routes[name])) }

	BeforeAll(func(ctx context.Context) {
		useNamespace(ctx, "connector")
		must(ns.Apply(ctx, rig.Echo(inKernel), rig.Echo(inUserspace),
			rig.ProxyClass(inKernel, `{metrics: {enable: true}}`),
			rig.ProxyClass(inUserspace, `{metrics: {enable: true}, networking: {mode: Userspace}}`)))
		for _, name := range []string{inKernel, inUserspace} {
			var svc corev1.Service
			Expect(cluster.Client.Get(ctx, ns.Key(name), &svc)).To(Succeed())
			routes[name] = netip.MustParsePrefix(svc.Spec.ClusterIP + "/32")
			Eventually(ctx, ns.FetchFrom).WithArguments(name, "http://"+svc.Spec.ClusterIP).Should(beAnsweredBy(name))
			Expect(fetch(ctx, routes[name])).Error().To(MatchError(syscall.EHOSTUNREACH), "the laptop has a way in already")
		}
		must(ns.Apply(ctx, subnetRouter(inKernel, routes[inKernel]), subnetRouter(inUserspace, routes[inUserspace])))
	})

	DescribeTable("takes the laptop to a ClusterIP", func(ctx context.Context, name string) {
		Expect(readyConnector(ctx, name)).To(And(HaveField("SubnetRoutes", routes[name].String()), HaveField("Hostname", ns.FQDN(name))))
		Eventually(ctx, fetch).WithArguments(routes[name]).Should(Equal(name))
		restarts[name] = must(cluster.Restarts(ctx, connectorKey(name)))
	}, connectorModes)

	Describe("has metrics", connectorMetricsSpecs)

	DescribeTable("swaps its route for a 4via6 route without a restart", func(ctx context.Context, name string) {
		must(ns.Apply(ctx, subnetRouter(name, via(name))))
		Eventually(ctx, fetch).WithArguments(via(name)).Should(Equal(name))
		Eventually(ctx, failure).WithArguments(routes[name]).Should(MatchError(syscall.EHOSTUNREACH))
		Expect(readyConnector(ctx, name)).To(HaveField("SubnetRoutes", via(name).String()))
		Expect(cluster.Restarts(ctx, connectorKey(name))).To(Equal(restarts[name]))
	}, connectorModes)

	DescribeTable("withdraws its last route without a restart", func(ctx context.Context, name, roles string, offered []string) {
		must(ns.Apply(ctx, connector(name, roles)))
		Expect(readyConnector(ctx, name)).To(HaveField("SubnetRoutes", BeEmpty()))
		device := must(cluster.Device(ctx, ns.FQDN(name)))
		Eventually(ctx, cluster.Sandbox.AdminAPI().Devices().SubnetRoutes).WithArguments(device.NodeID).
			Should(HaveField("Advertised", ConsistOf(offered)))
		// The laptop sends all of Tailscale's IPv6 range to its tunnel, so there is no prompt refusal.
		Eventually(ctx, failure).WithArguments(via(name)).Should(HaveOccurred())
		Expect(cluster.Restarts(ctx, connectorKey(name))).To(Equal(restarts[name]))
	},
		Entry("to become an app connector", inKernel, "appConnector: {}", []string{}),
		Entry("to become an exit node", inUserspace, "exitNode: true", []string{"0.0.0.0/0", "::/0"}),
	)

	Describe("with static endpoints", staticEndpointSpecs)
})
