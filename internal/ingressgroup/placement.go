// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package ingressgroup

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// Placements returns the state of each member. It is based on what the replicas report, never on what was written.
func (v *View) Placements() map[types.NamespacedName]Placement {
	placements := make(map[types.NamespacedName]Placement, len(v.Members))
	for _, m := range v.Members {
		if m.Registration == nil && !m.deleting() {
			continue
		}
		placed := Placement{Version: VersionOf(m.Object, &m.Object.Status), Withdrawn: !v.hasEntry(m.Name)}
		if !m.leaving() {
			placed.Serving, placed.Declaration, placed.Hosting = v.serving(m), v.declaration(m), v.hosting(m)
			if placed.Replicas == 0 && v.offered[m.Name] && m.Obstacle == nil && intent.Replicas(v.Group) > 0 {
				placed.Resuming = m.Registration.Addresses
			}
		}
		placed.Verdict = v.judge(m, placed.Replicas)
		v.blameOldImages(m, &placed)
		placements[types.NamespacedName{Namespace: m.Object.Namespace, Name: m.Object.Name}] = placed
	}
	return placements
}

// PlacementsAfterFailure is Placements for a pass that could not write the config. Only the members that are waiting for
// the write report err.
func (v *View) PlacementsAfterFailure(err error) map[types.NamespacedName]Placement {
	placements := v.Placements()
	for key, placed := range placements {
		if placed.Verdict.Reason == meta.ReasonConfigPending {
			placed.Verdict = verdict.Of(err)
			placements[key] = placed
		}
	}
	return placements
}

func (v *View) serving(m *Member) Serving {
	var s Serving
	if m.AwaitsCertificate && !m.servesPlain() {
		return s
	}
	// The first address is not shown while a hurried replica could be sent a request that it has no entry for.
	if m.Object.Status.FQDN == "" && v.anyReplica(func(r Replica) bool { return r.advertisesInVain(m.Name) }) {
		return s
	}
	for _, r := range v.Replicas {
		applied := r.applied[m.Name]
		// A Tailscale Service that was recreated has new addresses, which a passthrough's old rules do not forward.
		if !r.serves(m.Name) || !v.offered[m.Name] || (applied.IsLayer3() && !slices.ContainsFunc(m.Registration.Addresses, applied.Serves)) {
			continue
		}
		if !m.Registration.Ports.accepts(applied) {
			continue
		}
		s.Replicas++
		s.FQDN = v.FQDN(m)
		for _, address := range m.Registration.Addresses {
			if applied.Serves(address) && !slices.Contains(s.Addresses, address.String()) {
				s.Addresses = append(s.Addresses, address.String())
			}
		}
	}
	for _, listener := range m.Object.Spec.Listeners {
		if port := uint16(listener.Port); s.Replicas > 0 && m.Registration.Ports.claims(port) && v.servesPort(m, port) {
			s.Ports = append(s.Ports, listener.Port)
		}
	}
	return s
}

// servesPort reports whether a port answers in the protocol that is wanted, whichever Replica gets the request.
func (v *View) servesPort(m *Member, port uint16) bool {
	entry := v.Table[m.Name]
	if m.Entry != nil {
		entry = *m.Entry
	}
	wanted := entry.Site.TCP[port]
	return (!wanted.NeedsCertificate() || !m.AwaitsCertificate) && !v.anyReplica(func(r Replica) bool {
		applied, listens := r.applied[m.Name].Site.TCP[port]
		return r.mayServe(m.Name) && (!listens || !applied.SameProtocol(wanted))
	})
}

func (v *View) judge(m *Member, servingReplicas int32) verdict.Verdict {
	pending, anyUp := Pending(v.Group.Name), v.anyReplica(func(r Replica) bool { return r.up })
	backendTrouble := strings.Join(m.Backends.Warnings.Messages(), "; ")
	switch {
	case m.Obstacle != nil:
		return verdict.Of(m.Obstacle)
	case !anyUp && v.anyReplica(Replica.Up):
		return fleet.GroupUnreachable(v.Group.Name, v.Replicas[slices.IndexFunc(v.Replicas, Replica.Up)].Replica)
	case !anyUp:
		return fleet.NoReplicas(v.Group)
	case m.Entry == nil:
		return pending
	case m.Backends.Usable == 0 && backendTrouble != "":
		return verdict.Stall(meta.ReasonBackendUnavailable, "%s", backendTrouble)
	case m.AwaitsCertificate && v.anyReplica(func(r Replica) bool { return r.up && r.Report.NoHTTPS() }):
		return fleet.NoHTTPS
	case m.AwaitsCertificate:
		return v.certificateWait(m)
	case servingReplicas == 0 || v.anyReplica(func(r Replica) bool { return r.mayServe(m.Name) && !r.applied.Has(m.Name, *m.Entry) }):
		return pending
	case m.awaitsDeclaration():
		return verdict.Wait(meta.ReasonConfigPending, "waiting for the ports of Tailscale Service %s to be updated", m.Name)
	case backendTrouble != "":
		return verdict.Stall(meta.ReasonBackendUnavailable, "%s. The other routes are served", backendTrouble)
	}
	return verdict.OK(meta.ReasonServing, "on the tailnet as %s", v.FQDN(m))
}
