// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package ingressgroup

import (
	"maps"
	"slices"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyclass"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/tenancy"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// View is the state of an ingress group during one pass of its writer. The writer fills in Members and Departing, and
// calls Advance before it asks what to advertise or for the Placements.
type View struct {
	Group    *proxyv1alpha1.ProxyGroup
	Fleet    *fleet.Observed
	Replicas []Replica
	// Domain is the tailnet's MagicDNS suffix, or empty until a replica has logged in.
	Domain string
	// Tags are those of the replicas' devices.
	Tags []string
	// Members are oldest first.
	Members []*Member
	// Departing have moved to another group. They are served unchanged until that group takes over.
	Departing []proxyconfig.ServiceName
	// DepartingFrom has their namespaces, whose shares they count against.
	DepartingFrom map[proxyconfig.ServiceName]string
	MaxRoutes     tenancy.RouteLimits
	// Table is the group's config. It is the stored one at first, and the one to write after Advance.
	Table proxyconfig.IngressTable

	// versions are those of the replicas.
	versions []proxyclass.Version
	// room is the size limit of Table, in bytes.
	room int
	// offered has the Tailscale Services that a replica should advertise once it has loaded their entries.
	offered map[proxyconfig.ServiceName]bool
	// hurried has those of them that the first healthy replica advertises before it has loaded their entries.
	hurried map[proxyconfig.ServiceName]bool
}

// NewView returns a View with no members.
func NewView(group *proxyv1alpha1.ProxyGroup, seen *fleet.Observed, stored proxyconfig.IngressTable) *View {
	view := &View{Group: group, Fleet: seen, Table: stored, room: seen.Room(), DepartingFrom: map[proxyconfig.ServiceName]string{}}
	view.versions = seen.Versions()
	for _, r := range seen.Replicas {
		view.Replicas = append(view.Replicas, newReplica(r))
		if domain := r.Report.Domain(); domain != "" && (view.Domain == "" || r.Up()) {
			view.Domain = domain
		}
	}
	return view
}

// FQDN returns the MagicDNS name of a member.
func (v *View) FQDN(m *Member) string { return m.Name.Hostname() + "." + v.Domain }

func (v *View) anyReplica(holds func(Replica) bool) bool {
	return slices.ContainsFunc(v.Replicas, holds)
}

// hasEntry reports whether a Tailscale Service is in the table, or loaded on any replica.
func (v *View) hasEntry(name proxyconfig.ServiceName) bool {
	_, written := v.Table[name]
	return written || v.anyReplica(func(r Replica) bool { _, applied := r.applied[name]; return applied })
}

// OrdersCertificate reports whether a Tailscale Service's entry, in the table or on any replica, orders a certificate.
func (v *View) OrdersCertificate(name proxyconfig.ServiceName) bool {
	return v.Table[name].Certificate() != "" || v.anyReplica(func(r Replica) bool { return r.applied[name].Certificate() != "" })
}

// Advance replaces Table with the one to write, and decides which Tailscale Services to advertise.
func (v *View) Advance() {
	var offers []proxyconfig.IngressOffer
	staying := map[proxyconfig.ServiceName]bool{}
	v.offered, v.hurried = map[proxyconfig.ServiceName]bool{}, map[proxyconfig.ServiceName]bool{}
	leaveUnchanged := func(name proxyconfig.ServiceName) {
		staying[name], v.offered[name] = true, v.anyReplica(func(r Replica) bool { return contains(r.told(), name) })
	}
	for _, name := range v.Departing {
		leaveUnchanged(name)
	}
	for _, m := range v.Members {
		if m.leaving() || staying[m.Name] {
			continue
		}
		if m.Entry == nil || m.Obstacle != nil {
			leaveUnchanged(m.Name)
			continue
		}
		staying[m.Name] = true
		offers = append(offers, proxyconfig.IngressOffer{Name: m.Name, Entry: v.step(m)})
		// A Tailscale Service with no usable backend is not advertised, so that another cluster that shares it gets the traffic.
		v.offered[m.Name] = m.Backends.Usable > 0 && (!m.AwaitsCertificate || m.advertisedEarly())
		if v.offered[m.Name] && v.hurries(m) {
			v.hurried[m.Name] = true
		}
	}

	var applied []proxyconfig.IngressTable
	for _, r := range v.Replicas {
		// A replica that cannot load anything must not keep the others from their next step.
		if frozen := r.Fault() == fleet.NodeLost || r.Fault() == fleet.Stuck; !frozen && (r.up || len(r.applied) > 0) {
			applied = append(applied, r.applied)
		}
	}
	// An entry is removed only after every replica has withdrawn it, so that no request arrives at a replica without one.
	keep := func(name proxyconfig.ServiceName) bool {
		return staying[name] || v.anyReplica(func(r Replica) bool { return r.serves(name) })
	}
	var refused map[proxyconfig.ServiceName]bool
	v.Table, refused = v.Table.Next(v.withinShares(offers), keep, applied, v.room)
	for _, m := range v.Members {
		if refused[m.Name] {
			m.Obstacle = fleet.Full(v.Group.Name)
		}
	}
}

// hurries reports whether a member's entry and its advertisement can reach a replica together, which saves a refresh of the
// Pod's volumes. The advertisement may take effect first, so there must be no other host that it could take traffic from. A
// passthrough is left out, because the kernel would remember a connection that came before its rule. Call it before Table changes.
func (v *View) hurries(m *Member) bool {
	if !m.Registration.Created || m.Registration.Clusters != 1 || m.Arriving || m.Entry.IsLayer3() ||
		v.anyReplica(func(r Replica) bool { return r.serves(m.Name) }) {
		return false
	}
	_, written := v.Table[m.Name]
	return !written || v.anyReplica(func(r Replica) bool { return contains(r.told(), m.Name) })
}

// Advertised returns what a replica should advertise. A starting proxy would advertise some seconds before its config is
// in effect, so the list is empty until the replica is up, and grows only by entries that it has loaded or that are hurried.
func (v *View) Advertised(r Replica) []proxyconfig.ServiceName {
	// The control plane passes over a replica that is offline. It goes on advertising, so that it serves as soon as it is back.
	mayReturn := r.Fault() == fleet.NodeLost || (r.Fault() == fleet.Disconnected && r.Up())
	if (!r.up && !mayReturn) || r.Report.Capability < proxyconfig.CanReload || r.Ordinal >= intent.Replicas(v.Group) {
		return nil
	}
	first := slices.IndexFunc(v.Replicas, func(other Replica) bool { return other.up && other.Fault() == fleet.NoFault })
	leads := first >= 0 && v.Replicas[first].Ordinal == r.Ordinal
	var names []proxyconfig.ServiceName
	for name, entry := range v.Table {
		if r.Fault() == fleet.Stuck && v.anyReplica(func(other Replica) bool { return other.Healthy() && other.serves(name) }) {
			continue
		}
		// While the router is being added to a group, the old Pods have nothing behind a Gateway's ports.
		if entry.UsesRouter() && !workload.HasRouter(&r.Pod.Spec) {
			continue
		}
		applied, has := r.applied[name]
		// The plain ports need not wait while a newly issued certificate changes the TLS ports.
		ready := has && v.offered[name] && (contains(r.told(), name) || applied.Equal(entry) || entry.SamePlainPorts(applied))
		if ready || (leads && !has && v.hurried[name]) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// HasApplied reports whether a replica has loaded Table.
func (v *View) HasApplied(r Replica) bool {
	return maps.EqualFunc(r.applied, v.Table, proxyconfig.IngressEntry.Equal)
}

// HasCaughtUp reports whether a replica serves everything that the other replicas serve, and so could take over from them.
func (v *View) HasCaughtUp(r Replica) bool {
	for name := range v.Table {
		if v.offered[name] && !r.serves(name) && v.anyReplica(func(other Replica) bool { return other.serves(name) }) {
			return false
		}
	}
	return r.up
}

// CertificatesInUse returns the FQDNs of the certificates that a member wants, or that a replica may still be ordering.
func (v *View) CertificatesInUse() map[string]bool {
	inUse := map[string]bool{}
	for _, m := range v.Members {
		if m.Entry != nil {
			inUse[m.Entry.Certificate()] = true
		}
	}
	for _, r := range append(slices.Clip(v.Replicas), Replica{applied: v.Table}) {
		for _, entry := range r.applied {
			inUse[entry.Certificate()] = true
		}
	}
	return inUse
}

// CertificatesOrdered returns the FQDNs of the certificates that Table orders, sorted.
func (v *View) CertificatesOrdered() []string {
	var fqdns []string
	for _, entry := range v.Table {
		if fqdn := entry.Certificate(); fqdn != "" {
			fqdns = append(fqdns, fqdn)
		}
	}
	slices.Sort(fqdns)
	return fqdns
}
