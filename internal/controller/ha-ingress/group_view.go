// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress

import (
	"maps"
	"slices"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/routing"
)

// groupView is one pass's picture of a group. Its methods decide, and do no I/O.
type groupView struct {
	group    *proxyv1alpha1.ProxyGroup
	fleet    *fleet.Observed
	replicas []replica
	// domain is the tailnet's, or empty until a replica has logged in.
	domain string
	// members are the group's TailscaleServices that hold a hostname, oldest first.
	members []*member
	// departing are served as they were, until the group that they have moved to takes over.
	departing []proxyconfig.ServiceName

	// table is what is written: at first from the ConfigMap, and after advance what is to replace that.
	table proxyconfig.IngressTable
	// offered has the Services that replicas should advertise, once they have applied them.
	offered map[proxyconfig.ServiceName]bool
}

// replica is a replica with its echoes parsed. They are empty unless they come from its live Pod.
type replica struct {
	*fleet.Replica
	applied    proxyconfig.IngressTable
	advertises []proxyconfig.ServiceName
}

// serves reports whether traffic for a Service flows through the replica.
func (r replica) serves(name proxyconfig.ServiceName) bool {
	return r.Up() && contains(r.advertises, name) && !r.applied[name].IsEmpty()
}

// mayServe also counts a replica that has been told to advertise a Service: traffic can arrive before its echo does.
func (r replica) mayServe(name proxyconfig.ServiceName) bool {
	return r.serves(name) || r.Up() && contains(r.Advertising(), name) && !r.applied[name].IsEmpty()
}

func contains(sorted []proxyconfig.ServiceName, name proxyconfig.ServiceName) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}

// member is a TailscaleService of the group.
type member struct {
	ts   *haingressv1alpha1.TailscaleService
	name proxyconfig.ServiceName
	// registered is nil until the registrar has spoken.
	registered *registration
	// entry is what serves it. It is nil if that cannot be worked out, and then what is written stands.
	entry    *proxyconfig.IngressEntry
	backends routing.Backends

	// awaitsCertificate is set if entry needs a certificate that does not exist yet.
	awaitsCertificate bool
	// evicted is set if its entry has to leave the replicas before it can come back.
	evicted bool
	// obstacle is why entry cannot be written.
	obstacle error
}

// leaving reports whether the member's entry should go.
func (m *member) leaving() bool {
	return deleting(m.ts) || m.evicted || (m.registered != nil && m.registered.clusters == 0) || (m.entry != nil && m.entry.IsEmpty())
}

// servesPlain reports whether the member has a use before its certificate exists.
func (m *member) servesPlain() bool {
	return slices.ContainsFunc(m.ts.Spec.Listeners, func(l haingressv1alpha1.Listener) bool {
		return !l.RedirectToHTTPS && (l.Protocol == haingressv1alpha1.ProtocolHTTP || l.Protocol == haingressv1alpha1.ProtocolTCP)
	})
}

// offer returns the entry to write now.
func (m *member) offer() proxyconfig.IngressEntry {
	if m.awaitsCertificate && m.servesPlain() {
		return m.entry.AwaitingCertificate()
	}
	return *m.entry
}

func newGroupView(group *proxyv1alpha1.ProxyGroup, seen *fleet.Observed, written proxyconfig.IngressTable) *groupView {
	view := &groupView{group: group, fleet: seen, table: written}
	for _, r := range seen.Replicas {
		parsed := replica{Replica: r}
		if r.Booted() {
			parsed.applied, parsed.advertises = r.Report.IngressTable(), r.Report.Advertised()
		}
		view.replicas = append(view.replicas, parsed)
		if domain := r.Report.Domain(); domain != "" && (view.domain == "" || r.Up()) {
			view.domain = domain
		}
	}
	return view
}

func (v *groupView) fqdn(m *member) string { return m.name.Hostname() + "." + v.domain }

func (v *groupView) anyReplica(holds func(replica) bool) bool {
	return slices.ContainsFunc(v.replicas, holds)
}

// carries reports whether a Service is in the table, or in force on any replica.
func (v *groupView) carries(name proxyconfig.ServiceName) bool {
	_, written := v.table[name]
	return written || v.anyReplica(func(r replica) bool { _, applied := r.applied[name]; return applied })
}

// orders reports whether a Service's entry, as written or as any replica has it, orders a certificate.
func (v *groupView) orders(name proxyconfig.ServiceName) bool {
	return v.table[name].Certificate() != "" || v.anyReplica(func(r replica) bool { return r.applied[name].Certificate() != "" })
}

// advance replaces the table with the next one, and decides which Services to offer.
func (v *groupView) advance() {
	var offers []proxyconfig.IngressOffer
	staying := map[proxyconfig.ServiceName]bool{}
	v.offered = map[proxyconfig.ServiceName]bool{}
	leaveAsItIs := func(name proxyconfig.ServiceName) {
		staying[name], v.offered[name] = true, v.anyReplica(func(r replica) bool { return contains(r.Advertising(), name) })
	}
	for _, name := range v.departing {
		leaveAsItIs(name)
	}
	for _, m := range v.members {
		if m.leaving() || staying[m.name] {
			continue
		}
		if m.entry == nil || m.obstacle != nil {
			leaveAsItIs(m.name)
			continue
		}
		staying[m.name] = true
		offers = append(offers, proxyconfig.IngressOffer{Name: m.name, Entry: m.offer()})
		// With no backend it is not offered, so that another cluster that shares it gets the traffic.
		v.offered[m.name] = m.backends.Usable > 0 && (!m.awaitsCertificate || m.servesPlain())
	}

	var applied []proxyconfig.IngressTable
	for _, r := range v.replicas {
		if r.Up() || len(r.applied) > 0 {
			applied = append(applied, r.applied)
		}
	}
	// A Service is withdrawn before its entry goes, so that no request arrives to find nothing.
	keep := func(name proxyconfig.ServiceName) bool {
		return staying[name] || v.anyReplica(func(r replica) bool { return r.serves(name) })
	}
	var refused map[proxyconfig.ServiceName]bool
	v.table, refused = v.table.Next(offers, keep, applied, v.fleet.Room())
	for _, m := range v.members {
		if refused[m.name] {
			m.obstacle = fleet.Full(v.group.Name)
		}
	}
}

// advertised returns what a replica should advertise. A proxy that starts would advertise some seconds before its
// config is in force, so the list is empty until the replica is up, and grows only by what it has applied.
func (v *groupView) advertised(r replica) []proxyconfig.ServiceName {
	if !r.Up() || r.Report.Capability < proxyconfig.CanReload || r.Ordinal >= intent.Replicas(v.group) {
		return nil
	}
	var names []proxyconfig.ServiceName
	for name, entry := range v.table {
		applied, has := r.applied[name]
		// Plain ports do not wait while a certificate that has just come changes the others.
		if has && v.offered[name] && (contains(r.Advertising(), name) || applied.Equal(entry) || entry.SamePlainPorts(applied)) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (v *groupView) hasApplied(r replica) bool {
	return maps.EqualFunc(r.applied, v.table, proxyconfig.IngressEntry.Equal)
}

// hasCaughtUp reports whether a replica could take over from the others. What no replica serves holds up none.
func (v *groupView) hasCaughtUp(r replica) bool {
	for name := range v.table {
		if v.offered[name] && !r.serves(name) && v.anyReplica(func(other replica) bool { return other.serves(name) }) {
			return false
		}
	}
	return r.Up()
}

// certificatesInUse returns the certificates that are wanted, or that a replica may still be ordering.
func (v *groupView) certificatesInUse() map[string]bool {
	inUse := map[string]bool{}
	for _, m := range v.members {
		if m.entry != nil {
			inUse[m.entry.Certificate()] = true
		}
	}
	for _, r := range append(slices.Clip(v.replicas), replica{applied: v.table}) {
		for _, entry := range r.applied {
			inUse[entry.Certificate()] = true
		}
	}
	return inUse
}

// certificatesOf returns the certificates that a table orders, sorted.
func certificatesOf(table proxyconfig.IngressTable) []string {
	var fqdns []string
	for _, entry := range table {
		if fqdn := entry.Certificate(); fqdn != "" {
			fqdns = append(fqdns, fqdn)
		}
	}
	slices.Sort(fqdns)
	return fqdns
}
