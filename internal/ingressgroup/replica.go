// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package ingressgroup

import (
	"slices"

	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
)

// Replica is a proxy of the group, with its report parsed.
type Replica struct {
	*fleet.Replica

	// up is set if the replica runs and is not known to be unreachable.
	up bool
	// applied and advertises are what the proxy reports. They are empty unless the report comes from the current Pod.
	applied    proxyconfig.IngressTable
	advertises []proxyconfig.ServiceName
	// told returns what the replica's config Secret tells it to advertise. The writer changes that during a pass.
	told func() []proxyconfig.ServiceName
}

func newReplica(r *fleet.Replica) Replica {
	parsed := Replica{Replica: r, up: r.Up() && !r.Unreachable(), told: r.Advertising}
	if r.Booted() {
		parsed.applied, parsed.advertises = r.Report.IngressTable(), r.Report.Advertised()
	}
	return parsed
}

// serves reports whether traffic for a Tailscale Service flows through the replica.
func (r Replica) serves(name proxyconfig.ServiceName) bool {
	return r.up && contains(r.advertises, name) && !r.applied[name].IsEmpty()
}

// advertisesInVain reports whether the replica advertises a Tailscale Service whose entry it has not loaded.
func (r Replica) advertisesInVain(name proxyconfig.ServiceName) bool {
	return r.up && contains(r.advertises, name) && r.applied[name].IsEmpty()
}

// mayServe also counts a replica that has been told to advertise the Tailscale Service, because traffic can arrive before
// the replica reports that it does.
func (r Replica) mayServe(name proxyconfig.ServiceName) bool {
	return r.serves(name) || r.up && contains(r.told(), name) && !r.applied[name].IsEmpty()
}

func contains(sorted []proxyconfig.ServiceName, name proxyconfig.ServiceName) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}
