// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package resilience

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
)

// population is all that a history can create. It is small, so that steps collide.
var population = []object{
	{kind: exposed, name: "svc1"},
	{kind: exposed, name: "svc2"},
	{kind: ingress, name: "web1"},
	{kind: ingress, name: "web2"},
	{kind: egress, name: "out1"},
	{kind: egress, name: "out2"},
	{kind: ingressGroup, name: "ingress1"},
	{kind: ingressGroup, name: "ingress2"},
	{kind: egressGroup, name: "egress1"},
	{kind: egressGroup, name: "egress2"},
	{kind: connector, name: "router"},
	{kind: gateway, name: "corp"},
	{kind: routerGroup, name: "edge1"},
	{kind: routerGroup, name: "edge2"},
}

// step is one thing that happens to the operator.
type step struct {
	text string
	do   func(*stage)
	// headStart is how many writes the manager gets to make before the next step, if it has that many to make.
	headStart int
}

func (s step) String() string { return fmt.Sprintf("%s; wait for %d writes", s.text, s.headStart) }

// history depends on its seed alone. How its steps interleave with the manager's does not, so a failure may take
// several plays to come back.
type history struct {
	// sweeps is set for every other seed. The rest show that the sweep is not what cleans up.
	sweeps bool
	steps  []step

	random  *rand.Rand
	world   world
	subject object
}

func newHistory(seed uint64, length int) *history {
	h := &history{sweeps: seed%2 == 0, random: rand.New(rand.NewPCG(seed, 0)), world: world{}}
	for range length {
		next := h.nextStep()
		next.headStart = pick(h, 0, 0, 1, 2, 3, 5, 8, 13, 30)
		h.steps = append(h.steps, next)
	}
	return h
}

func pick[T any](h *history, choices ...T) T { return choices[h.random.IntN(len(choices))] }

func (h *history) nextStep() step {
	switch roll := h.random.IntN(100); {
	case roll < 4:
		return step{text: "kill the manager", do: (*stage).restart}
	case roll < 12:
		nth := 1 + h.random.IntN(8)
		return step{text: fmt.Sprintf("crash at write %d from now", nth), do: func(*stage) {
			left := nth
			wire.arm(func(write) bool { left--; return left == 0 })
		}}
	case roll < 24:
		fault := h.nextFault()
		return step{text: fmt.Sprintf("inject %+v", fault), do: func(*stage) { env.Tailnet.Inject(fault) }}
	case roll < 30:
		return step{text: "lift the faults", do: func(*stage) { env.Tailnet.ClearFaults() }}
	case roll < 36:
		wrong := pick(h, true, false)
		return step{text: either(wrong, "use the right credentials", "use another tailnet's credentials"), do: func(s *stage) { s.useCredentials(wrong) }}
	case roll < 44 && len(h.world) > 0:
		o, order := h.world[pick(h, slices.Sorted(maps.Keys(h.world))...)], h.random.Uint64()
		if roll < 40 {
			return step{text: "copy the Secrets of " + o.name, do: func(s *stage) { s.copySecrets(o) }}
		}
		return step{text: "lose and restore " + o.name, do: func(s *stage) { s.restore(o, order) }}
	}

	// Half of the changes overtake the one before.
	if h.subject.name == "" || pick(h, true, false) {
		h.subject = pick(h, population...)
	}
	o := h.subject
	stored, exists := h.world[o.name]
	switch {
	case !exists:
		o.replicas, o.group = pick[int32](h, 1, 2), h.nextGroup(o)
	case h.random.IntN(4) == 0:
		delete(h.world, o.name)
		return step{text: "delete " + o.name, do: func(s *stage) { s.remove(o.name) }}
	default:
		o = h.edited(stored)
	}
	h.world[o.name] = o
	return step{text: either(exists, "create ", "edit ") + o.String(), do: func(s *stage) { s.put(o) }}
}

func (h *history) edited(o object) object {
	o.off = false
	switch roll := h.random.IntN(10); {
	case roll < 3:
		o.renamed = !o.renamed
	case roll < 5:
		o.retagged = !o.retagged
	case o.replicated():
		o.replicas = pick[int32](h, 0, 1, 1, 2, 2, 3)
	case roll < 6:
		o.off = true
	default:
		o.group = h.nextGroup(o)
	}
	return o
}

// nextGroup returns a group for an object, which need not exist, or none.
func (h *history) nextGroup(o object) string {
	switch o.kind {
	case exposed, ingress:
		return pick(h, "", "ingress1", "ingress2")
	case gateway:
		return pick(h, "edge1", "edge2")
	case egress:
		return pick(h, "", "egress1", "egress2")
	}
	return ""
}

func (h *history) nextFault() faketailnet.Fault {
	routes := []faketailnet.Route{
		faketailnet.RouteCreateKey, faketailnet.RouteListDevices, faketailnet.RouteDeleteDevice, faketailnet.RouteSetDeviceTags,
		faketailnet.RouteListServices, faketailnet.RoutePutService, faketailnet.RouteDeleteService,
	}
	faults := []faketailnet.Fault{
		{}, {Status: http.StatusBadGateway, HTML: true}, {Hang: true}, {LoseReply: true}, {LoseReply: true, Status: http.StatusGatewayTimeout},
	}
	if h.sweeps {
		// A deletion does not wait to look for a key that was minted and lost. If it cannot, that is left to the sweep.
		routes = append(routes, "", "", faketailnet.RouteToken, faketailnet.RouteListKeys, faketailnet.RouteDeleteKey)
		faults = append(faults, faketailnet.Fault{Status: http.StatusTooManyRequests, RetryAfter: time.Second})
	}
	fault := pick(h, faults...)
	fault.Route, fault.Times = pick(h, routes...), pick(h, 0, 1, 3)
	return fault
}
