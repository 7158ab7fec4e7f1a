// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// placements returns how each member stands. It goes by the replicas' echoes, never by what was written.
func (v *groupView) placements() map[types.NamespacedName]placement {
	placements := make(map[types.NamespacedName]placement, len(v.members))
	for _, m := range v.members {
		if m.registered == nil && !deleting(m.ts) {
			continue
		}
		placed := placement{version: versionOf(m.ts, &m.ts.Status), withdrawn: !v.carries(m.name)}
		if !m.leaving() {
			placed.serving = v.serving(m)
		}
		placed.verdict = v.judge(m, placed.replicas)
		placements[client.ObjectKeyFromObject(m.ts)] = placed
	}
	return placements
}

// failed returns the placements after a pass that could write nothing. Members that needed nothing are not affected.
func (v *groupView) failed(err error) map[types.NamespacedName]placement {
	placements := v.placements()
	for key, placed := range placements {
		if placed.verdict.Reason == meta.ReasonConfigPending {
			placed.verdict = verdict.Of(err)
			placements[key] = placed
		}
	}
	return placements
}

func (v *groupView) serving(m *member) serving {
	var s serving
	for _, r := range v.replicas {
		applied := r.applied[m.name]
		// A Service that was made again has new addresses, which a passthrough's old rules do not forward.
		if !r.serves(m.name) || !v.offered[m.name] || (applied.IsLayer3() && !slices.ContainsFunc(m.registered.addresses, applied.Serves)) {
			continue
		}
		s.replicas++
		s.fqdn = v.fqdn(m)
		for _, address := range m.registered.addresses {
			if applied.Serves(address) && !slices.Contains(s.addresses, address.String()) {
				s.addresses = append(s.addresses, address.String())
			}
		}
	}
	for _, listener := range m.ts.Spec.Listeners {
		if s.replicas > 0 && v.servesPort(m, uint16(listener.Port)) {
			s.ports = append(s.ports, listener.Port)
		}
	}
	return s
}

// servesPort reports whether a port answers in the protocol that is wanted, whichever replica gets the request.
func (v *groupView) servesPort(m *member, port uint16) bool {
	entry := v.table[m.name]
	if m.entry != nil {
		entry = *m.entry
	}
	wanted := entry.Site.TCP[port]
	return (!wanted.NeedsCertificate() || !m.awaitsCertificate) && !v.anyReplica(func(r replica) bool {
		applied, listens := r.applied[m.name].Site.TCP[port]
		return r.mayServe(m.name) && (!listens || !applied.SameProtocol(wanted))
	})
}

func (v *groupView) judge(m *member, servingReplicas int32) verdict.Verdict {
	pending := verdict.Wait(meta.ReasonConfigPending, configPending, v.group.Name)
	backendTrouble := strings.Join(m.backends.Warnings.Messages(), "; ")
	switch {
	case m.obstacle != nil:
		return verdict.Of(m.obstacle)
	case !v.anyReplica(replica.Up):
		return fleet.NoReplicas(v.group)
	case m.entry == nil:
		return pending
	case m.backends.Usable == 0 && backendTrouble != "":
		return verdict.Stall(meta.ReasonBackendUnavailable, "%s", backendTrouble)
	case m.awaitsCertificate && v.anyReplica(func(r replica) bool { return r.Up() && r.Report.NoHTTPS() }):
		return fleet.NoHTTPS
	case m.awaitsCertificate:
		return verdict.Wait(meta.ReasonCertificatePending, "waiting for Pod %s-0 to get a certificate for %s; if this lasts, its log says why",
			workload.GroupOwner(v.group.Name).FleetName(), v.fqdn(m))
	case servingReplicas == 0 || v.anyReplica(func(r replica) bool { return r.mayServe(m.name) && !r.applied.Has(m.name, *m.entry) }):
		return pending
	case backendTrouble != "":
		return verdict.Stall(meta.ReasonBackendUnavailable, "%s. The other routes are served", backendTrouble)
	}
	return verdict.OK(meta.ReasonServing, "on the tailnet as %s", v.fqdn(m))
}
