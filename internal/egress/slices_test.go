// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package egress

import (
	"net/netip"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

const otherPodV4 = "10.244.0.3"

// listedIn returns an EndpointSlice of an owner's Service that has the first replica of a view.
func listedIn(view *View, owner workload.Owner, service string) discoveryv1.EndpointSlice {
	endpoints := []workload.Endpoint{{Pod: view.Replicas[0].Pod, IP: netip.MustParseAddr(podV4)}}
	return *owner.Slice("tailscale", service, view.owner, corev1.IPv4Protocol, nil, endpoints)
}

func TestANewReplicaJoinsOnceItHasCaughtUp(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*Replica)
		// traffic and health say whether the new replica is an endpoint of the user's Service, and of the health Service.
		traffic, health bool
	}{
		"it forwards the entry":       {func(*Replica) {}, true, true},
		"it is settling":              {func(r *Replica) { r.Settling = true }, false, false},
		"it has not loaded the entry": {func(r *Replica) { r.applied = nil }, false, false},
		"it cannot find the target": {func(r *Replica) {
			r.applied["db"] = proxyconfig.EgressEntry{Target: r.applied["db"].Target, Ports: r.applied["db"].Ports}
		}, false, true},
	} {
		t.Run(name, func(t *testing.T) {
			g, view := NewWithT(t), viewWith(1<<20)
			view.echo("old", []string{podV4}, targetV4)
			view.echo("new", []string{otherPodV4}, targetV4)
			view.existing = []discoveryv1.EndpointSlice{listedIn(view, view.owner, "health")}
			g.Expect(view.CanSpare(view.Replicas[0])).To(BeFalse())
			g.Expect(view.CanSpare(view.Replicas[1])).To(BeTrue())

			c.edit(&view.Replicas[1])
			traffic, health := view.DesiredSlices(dualStackService("health"))
			want := map[bool]string{false: podV4, true: podV4 + otherPodV4}
			g.Expect(addressesIn(traffic)[0]).To(Equal(want[c.traffic]))
			g.Expect(addressesIn(health)[0]).To(Equal(want[c.health]))
		})
	}
}

func TestANewPortDoesNotInterruptTheOthers(t *testing.T) {
	g, view := NewWithT(t), viewWith(1<<20)
	expect := func(addresses string, ports int, reason meta.Reason) {
		traffic, _ := view.DesiredSlices(dualStackService("health"))
		g.Expect(addressesIn(traffic)[0]).To(Equal(addresses))
		g.Expect(traffic[0].Ports).To(HaveLen(ports))
		g.Expect(view.Routes()[viewed.NamespacedName]).To(And(HaveField("Verdict.Reason", reason), HaveField("Endpoints", int32(1))))
	}
	view.echo("behind", []string{podV4}, targetV4)
	request := view.Members[0].Request
	request.Ports = append(request.Ports, proxyconfig.Port{Protocol: "UDP", Number: 53})
	view.Advance()
	expect(podV4, 1, meta.ReasonConfigPending)

	view.echo("current", []string{otherPodV4}, targetV4)
	expect(otherPodV4, 2, meta.ReasonServing)
}

func TestWhichEntriesStayInTheTable(t *testing.T) {
	for name, c := range map[string]struct {
		edit  func(*View)
		stays bool
	}{
		"no member":                {func(*View) {}, false},
		"a retained entry":         {func(v *View) { v.Retain("db") }, true},
		"a member with no request": {func(v *View) { v.Add(&Member{Owner: viewed, ClusterIPService: dualStackService("db")}) }, true},
	} {
		g, before := NewWithT(t), viewWith(1<<20)
		view := NewView(before.Group, &fleet.Observed{}, before.Table, "tailscale", nil)
		c.edit(view)
		view.Advance()
		g.Expect(view.Table["db"].Equal(before.Table["db"])).To(Equal(c.stays), name)
		g.Expect(view.Routes()).To(BeEmpty(), name)
	}
}

func TestExistingSlicesShowTheFormerMembers(t *testing.T) {
	g, view := NewWithT(t), viewWith(1<<20)
	view.echo("a", []string{podV4}, targetV4)
	former := viewed
	former.Name = "cache"
	view.existing = []discoveryv1.EndpointSlice{listedIn(view, viewed, "db"), listedIn(view, former, "cache"), listedIn(view, view.owner, "health")}
	g.Expect(view.FormerMembers()).To(ConsistOf(former))
	traffic, health := view.ExistingSlices()
	g.Expect(traffic).To(Equal(view.existing[:2]))
	g.Expect(health).To(Equal(view.existing[2:]))
}
