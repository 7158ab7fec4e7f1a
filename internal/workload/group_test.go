// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package workload_test

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
	"github.com/tailnet-operator/tailnet-operator/test/golden"
)

func ingressGroupFleet(replicas, slots int32) workload.DesiredFleet {
	return workload.DesiredFleet{
		Settings: workload.Settings{Namespace: "tailscale", Image: "tailscale/tailscale:v1.106.5", FirewallMode: "auto"},
		Owner:    workload.GroupOwner("edge"), Role: workload.IngressGroup(), Replicas: replicas, Slots: slots,
	}
}

// A change to the Pod template restarts every ingress group when the operator is upgraded.
func TestObjectsOfAnIngressGroup(t *testing.T) {
	fleet := ingressGroupFleet(2, 0)
	golden.Check(t, "ingress-group", fleet.Objects()...)

	const fqdn = "shop.example.ts.net"
	role, binding := fleet.Owner.CertificateAccess("tailscale", []string{fqdn}, fleet.Name())
	golden.Check[client.Object](t, "ingress-group-traffic",
		fleet.Owner.SharedConfig("tailscale", proxyv1alpha1.ProxyGroupIngress), fleet.Owner.Certificate("tailscale", fqdn), role, binding)
}

func TestObjectsOfAGroupWithRouters(t *testing.T) {
	fleet := ingressGroupFleet(2, 0)
	fleet.Role = fleet.Role.WithRouter(&proxyv1alpha1.Router{}, "example.com/operator:v1")
	golden.Check(t, "router-group", append(fleet.Objects(), fleet.Owner.RouterAccess("tailscale")...)...)
}

func TestNoCertificatesGrantNoAccess(t *testing.T) {
	role, _ := workload.GroupOwner("edge").CertificateAccess("tailscale", nil, "edge")
	NewWithT(t).Expect(role.Rules).To(BeEmpty())
}

func TestSlotsGrowInStepsAndNeverShrink(t *testing.T) {
	g := NewWithT(t)
	for _, c := range []struct{ replicas, running, want int32 }{{0, 0, 8}, {8, 8, 8}, {9, 8, 16}, {1, 16, 16}, {17, 0, 24}} {
		objects := ingressGroupFleet(c.replicas, c.running).Objects()
		g.Expect(workload.Slots(objects[len(objects)-1].(*appsv1.StatefulSet))).To(Equal(c.want), "%+v", c)
	}
}
