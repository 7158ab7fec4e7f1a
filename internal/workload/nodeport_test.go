// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package workload_test

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/tailnet-operator/tailnet-operator/internal/workload"
	"github.com/tailnet-operator/tailnet-operator/test/golden"
)

func TestANodePortLeadsToThePortThatTheProxyListensOn(t *testing.T) {
	g := NewWithT(t)
	fleet := connectorFleet("office", parseClass(g, "staticEndpoints: {nodePort: {ports: [{port: 30000}]}}"))
	svc := fleet.NodePortService(1, 30000)
	golden.Check(t, "nodeport", svc)
	g.Expect(podOf(g, fleet).Containers[0].Env).To(ContainElement(corev1.EnvVar{Name: "PORT", Value: svc.Spec.Ports[0].TargetPort.String()}))
}

func TestStaticEndpointsAreKeptAndDoNotDependOnTheOrderOfNodes(t *testing.T) {
	g := NewWithT(t)
	node := func(kind corev1.NodeAddressType, address string, ready corev1.ConditionStatus) corev1.Node {
		return corev1.Node{Status: corev1.NodeStatus{
			Addresses: []corev1.NodeAddress{{Type: kind, Address: address}}, Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}},
		}}
	}
	nodes := []corev1.Node{
		node(corev1.NodeInternalIP, "10.0.0.1", corev1.ConditionTrue), node(corev1.NodeExternalIP, "192.0.2.1", corev1.ConditionFalse),
		node(corev1.NodeExternalIP, "192.0.2.2", corev1.ConditionTrue), node(corev1.NodeExternalIP, "192.0.2.2", corev1.ConditionTrue),
		node(corev1.NodeExternalIP, "192.0.2.3", corev1.ConditionTrue), node(corev1.NodeExternalIP, "192.0.2.4", corev1.ConditionTrue),
	}
	for range 2 {
		slices.Reverse(nodes)
		for has, want := range map[string]string{
			"192.0.2.1:30000": "[192.0.2.2:30000 192.0.2.3:30000]",
			"192.0.2.4:30000": "[192.0.2.2:30000 192.0.2.4:30000]",
			"192.0.2.4:30001": "[192.0.2.2:30000 192.0.2.3:30000]",
		} {
			current := []netip.AddrPort{netip.MustParseAddrPort(has)}
			g.Expect(fmt.Sprint(workload.StaticEndpoints(current, workload.ExternalAddresses(nodes), 30000))).To(Equal(want), has)
		}
	}
	g.Expect(workload.StaticEndpoints(nil, nil, 30000)).To(BeEmpty())
}
