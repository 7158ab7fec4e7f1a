// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package workload_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
	"github.com/tailnet-operator/tailnet-operator/test/golden"
)

func connectorFleet(name string, class proxyv1alpha1.ProxyClassSpec) workload.DesiredFleet {
	fleet := newFleet(workload.Connector(false), class)
	fleet.Owner = workload.Owner{Type: workload.OwnerConnector, NamespacedName: client.ObjectKey{Name: name}}
	return fleet
}

// A change to the Pod template restarts every Connector when the operator is upgraded.
func TestObjectsOfAConnector(t *testing.T) {
	golden.Check(t, "connector", withKinds(t, connectorFleet("office", proxyv1alpha1.ProxyClassSpec{}).Objects())...)
}

func TestAConnectorsRoleAndSizeAreNotInItsPod(t *testing.T) {
	g := NewWithT(t)
	fleet := connectorFleet("office", proxyv1alpha1.ProxyClassSpec{})
	before := podOf(g, fleet)
	fleet.Role, fleet.Replicas = workload.Connector(true), 8
	g.Expect(podOf(g, fleet)).To(Equal(before))
}
