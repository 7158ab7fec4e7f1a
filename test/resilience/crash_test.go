// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package resilience

import (
	"fmt"
	"maps"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// Each kind of proxy has a lane, which the names of its objects start with. The kinds share nothing, so they go
// through their lives side by side.
var lanes = []string{"one-service", "one-ingress", "one-egress", "ha-ingress", "ha-egress", "gateway", "apiserver", "connector", "recorder", "relay"}

// cast is what is created, renamed, moved and deleted.
var cast = []object{
	{kind: exposed, name: "one-service"},
	{kind: ingress, name: "one-ingress"},
	{kind: egress, name: "one-egress"},
	{kind: ingressGroup, name: "ha-ingress", replicas: 2},
	{kind: ingress, name: "ha-ingress-web", group: "ha-ingress"},
	{kind: exposed, name: "ha-ingress-db", group: "ha-ingress"},
	{kind: egressGroup, name: "ha-egress", replicas: 2},
	{kind: egress, name: "ha-egress-db", group: "ha-egress"},
	{kind: routerGroup, name: "gateway", replicas: 2},
	{kind: gateway, name: "gateway-corp", group: "gateway"},
	{kind: apiServer, name: "apiserver", replicas: 2},
	{kind: connector, name: "connector", replicas: 2},
	{kind: recorder, name: "recorder", replicas: 2},
	{kind: relay, name: "relay", replicas: 2},
}

// spares are the groups that Services and Ingresses move to. They are there throughout.
var spares = []object{
	{kind: ingressGroup, name: "one-service-spare", replicas: 1},
	{kind: ingressGroup, name: "one-ingress-spare", replicas: 1},
	{kind: egressGroup, name: "one-egress-spare", replicas: 1},
	{kind: ingressGroup, name: "ha-ingress-spare", replicas: 1},
	{kind: egressGroup, name: "ha-egress-spare", replicas: 1},
	{kind: routerGroup, name: "gateway-spare", replicas: 1},
}

// phase is one step in the life of each object of the cast.
type phase struct {
	name string
	play func(s *stage, original object)
}

var phases = []phase{
	{"create", (*stage).put},
	{"rename and retag", func(s *stage, o object) {
		o.renamed, o.retagged = true, true
		s.put(o)
	}},
	{"move to another group, or scale down", func(s *stage, o object) {
		if o = s.world[o.name]; o.replicated() {
			o.replicas = 1
		} else {
			o.group = laneOf(o.name, lanes) + "-spare"
		}
		s.put(o)
	}},
	{"move back", func(s *stage, original object) {
		o := s.world[original.name]
		o.group = original.group
		s.put(o)
	}},
	// A group goes before what it carries.
	{"delete", func(s *stage, o object) { s.remove(o.name) }},
}

// run takes the cast through a phase, and returns the state in which the manager goes quiet.
func (p phase) run(s *stage, trips func(write) bool, check func(facts) error) facts {
	GinkgoHelper()
	wire.arm(trips, lanes...)
	defer wire.arm(nil)
	for _, o := range cast {
		p.play(s, o)
	}
	return s.settle(check)
}

var _ = It("ends as an undisturbed run does, although it crashes after each write", func() {
	s := newStage(noSweep)
	asModelled := func(seen facts) error { return s.world.expect().check(seen) }
	for _, spare := range spares {
		s.put(spare)
	}
	s.settle(asModelled)

	writes, ends := make([]map[write]int, len(phases)), make([]facts, len(phases))
	for i, p := range phases {
		By("undisturbed: " + p.name)
		writes[i] = map[write]int{}
		ends[i] = p.run(s, func(w write) bool { writes[i][w]++; return false }, asModelled)
	}

	byLane := map[string]int{}
	for i, p := range phases {
		By("crashing: " + p.name)
		// A write is fatal as often as the undisturbed run made it, and one that only recovery makes is fatal once.
		// After that it passes, or a key could never be both minted and recorded.
		kills := map[write]int{}
		p.run(s, func(w write) bool {
			if kills[w] >= max(writes[i][w], 1) {
				return false
			}
			kills[w]++
			byLane[laneOf(w.name, lanes)]++
			GinkgoWriter.Println("crash after", w)
			return true
		}, (&expectation{must: ends[i]}).check)

		for w := range writes[i] {
			if w.inEveryRun() {
				Expect(kills).To(HaveKey(w), "a write was not made a kill point")
			}
		}
	}
	Expect(slices.Collect(maps.Keys(byLane))).To(ContainElements(lanes))
	AddReportEntry("kill points", fmt.Sprintf("%v, in %d restarts", byLane, s.restarts))

	s.removeAll()
	s.settle(asModelled)
})
