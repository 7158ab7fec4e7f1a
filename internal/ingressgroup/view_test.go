// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package ingressgroup

import (
	"maps"
	"net/netip"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/routing"
)

const (
	shop     = proxyconfig.ServiceName("svc:shop")
	shopFQDN = "shop.example.ts.net"
)

var (
	serviceIP = netip.MustParseAddr("100.100.0.1")
	clusterIP = []netip.Addr{netip.MustParseAddr("10.96.0.9")}

	plain, plainEdited = entryOn("/", 80), entryOn("/new", 80)
	secure, both       = entryOn("/", 443), entryOn("/", 80, 443)
)

// entryOn returns an entry that routes a path on some ports. Port 443 is HTTPS.
func entryOn(path string, ports ...uint16) proxyconfig.IngressEntry {
	var entry proxyconfig.IngressEntry
	for _, port := range ports {
		entry.Site.AddWeb(shopFQDN, port, port == 443, proxyconfig.Handlers{path: {Proxy: "http://10.96.0.9:80/"}})
	}
	return entry
}

func tableWith(entry proxyconfig.IngressEntry) proxyconfig.IngressTable {
	return proxyconfig.IngressTable{shop: entry}
}

// memberWanting returns a registered member with a usable backend, and a listener for each port of entry.
func memberWanting(entry proxyconfig.IngressEntry, edits ...func(*Member)) *Member {
	ts := &haingressv1alpha1.TailscaleService{ObjectMeta: metav1.ObjectMeta{Namespace: "prod", Name: "shop"}}
	for _, port := range slices.Sorted(maps.Keys(entry.Site.TCP)) {
		listener := haingressv1alpha1.Listener{Port: int32(port), Protocol: haingressv1alpha1.ProtocolHTTP}
		if entry.Site.TCP[port].HTTPS {
			listener.Protocol = haingressv1alpha1.ProtocolHTTPS
		}
		ts.Spec.Listeners = append(ts.Spec.Listeners, listener)
	}
	m := &Member{
		Object: ts, Name: shop, Entry: &entry, Backends: routing.Backends{Usable: 1},
		Registration: &Registration{Clusters: 1, Addresses: []netip.Addr{serviceIP}},
	}
	for _, edit := range edits {
		edit(m)
	}
	return m
}

func beingDeleted(m *Member)        { m.Object.DeletionTimestamp = new(metav1.Now()) }
func awaitingCertificate(m *Member) { m.AwaitsCertificate = true }
func notResolved(m *Member)         { m.Entry = nil }
func missingBackend(m *Member)      { m.Backends.Warnings.Add(meta.ReasonBackendUnavailable, "no backend") }
func noUsableBackend(m *Member)     { m.Backends.Usable = 0 }

// loaded returns a replica that is up, has loaded a table and advertises nothing.
func loaded(table proxyconfig.IngressTable) Replica {
	return Replica{
		Replica: &fleet.Replica{Report: proxyconfig.Report{Capability: proxyconfig.CanReload}},
		up:      true, applied: table, told: func() []proxyconfig.ServiceName { return nil },
	}
}

// toldToAdvertise returns a replica that has loaded entry, and has not yet reported that it advertises it.
func toldToAdvertise(entry proxyconfig.IngressEntry) Replica {
	r := loaded(tableWith(entry))
	r.told = func() []proxyconfig.ServiceName { return []proxyconfig.ServiceName{shop} }
	return r
}

func serving(entry proxyconfig.IngressEntry) Replica {
	r := toldToAdvertise(entry)
	r.advertises = r.told()
	return r
}

func with(r Replica, edit func(*Replica)) Replica {
	edit(&r)
	return r
}

// scene is a group of two replicas with at most one member.
type scene struct {
	stored    proxyconfig.IngressTable
	member    *Member
	replicas  []Replica
	departing bool
	full      bool
}

func (s scene) advance() *View {
	view := NewView(&proxyv1alpha1.ProxyGroup{ObjectMeta: metav1.ObjectMeta{Name: "in"}}, &fleet.Observed{}, s.stored)
	view.Domain, view.Replicas = "example.ts.net", s.replicas
	if s.member != nil {
		view.Members = []*Member{s.member}
	}
	if s.departing {
		view.Departing = []proxyconfig.ServiceName{shop}
	}
	if s.full {
		view.room = 1
	}
	view.Advance()
	return view
}

func TestWhatIsWrittenAndAdvertised(t *testing.T) {
	one := func(r Replica) []Replica { return []Replica{r} }
	stored := tableWith(plain)
	waiting := tableWith(both.AwaitingCertificate())
	for name, c := range map[string]struct {
		scene
		table      proxyconfig.IngressTable
		advertised bool
	}{
		"a new entry is written first":        {scene{member: memberWanting(plain), replicas: one(loaded(nil))}, stored, false},
		"a loaded entry is advertised":        {scene{stored: stored, member: memberWanting(plain), replicas: one(loaded(stored))}, stored, true},
		"an outdated entry is not":            {scene{stored: stored, member: memberWanting(plainEdited), replicas: one(loaded(stored))}, tableWith(plainEdited), false},
		"an edit does not withdraw":           {scene{stored: stored, member: memberWanting(plainEdited), replicas: one(serving(plain))}, tableWith(plainEdited), true},
		"the loss of every backend does":      {scene{stored: stored, member: memberWanting(plain, noUsableBackend), replicas: one(serving(plain))}, stored, false},
		"an unresolved member stays as it is": {scene{stored: stored, member: memberWanting(plainEdited, notResolved), replicas: one(serving(plain))}, stored, true},
		"a member with no room is left out":   {scene{member: memberWanting(plain), replicas: one(loaded(nil)), full: true}, nil, false},
		"a departing entry stays":             {scene{stored: stored, departing: true, replicas: one(serving(plain))}, stored, true},
		"a deletion withdraws first":          {scene{stored: stored, member: memberWanting(plain, beingDeleted), replicas: one(serving(plain))}, stored, false},
		"and then removes the entry":          {scene{stored: stored, member: memberWanting(plain, beingDeleted), replicas: one(loaded(stored))}, nil, false},
		"HTTPS waits for its certificate": {
			scene{stored: tableWith(secure), member: memberWanting(secure, awaitingCertificate), replicas: one(loaded(tableWith(secure)))}, tableWith(secure), false,
		},
		"a plain port does not wait": {scene{stored: waiting, member: memberWanting(both, awaitingCertificate), replicas: one(loaded(waiting))}, waiting, true},
		"a replica that is down advertises nothing": {
			scene{stored: stored, member: memberWanting(plain), replicas: one(with(serving(plain), func(r *Replica) { r.up = false }))}, stored, false,
		},
		"nor does one that is scaled away": {
			scene{stored: stored, member: memberWanting(plain), replicas: one(with(serving(plain), func(r *Replica) { r.Ordinal = 2 }))}, stored, false,
		},
		"nor one that cannot reload": {
			scene{stored: stored, member: memberWanting(plain), replicas: one(with(serving(plain), func(r *Replica) { r.Report.Capability-- }))}, stored, false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, view := NewWithT(t), c.advance()
			g.Expect(view.Table.Files()).To(Equal(c.table.Files()))
			g.Expect(slices.Contains(view.Advertised(view.Replicas[0]), shop)).To(Equal(c.advertised))
		})
	}
}

func TestOnlyANewTailscaleServiceIsAdvertisedBeforeItsEntryIsLoaded(t *testing.T) {
	stored := tableWith(plain)
	created := func(m *Member) { m.Registration.Created = true }
	fresh, empty := memberWanting(plain, created), loaded(nil)
	told, down := with(toldToAdvertise(plain), func(r *Replica) { r.applied = nil }), with(loaded(nil), func(r *Replica) { r.up = false })
	for name, c := range map[string]struct {
		stored        proxyconfig.IngressTable
		member        *Member
		first, second Replica
		advertised    []int32
	}{
		"by the first replica":             {nil, fresh, empty, empty, []int32{0}},
		"or the first that is up":          {nil, fresh, down, empty, []int32{1}},
		"which goes on while it loads":     {stored, fresh, told, empty, []int32{0}},
		"until another replica serves":     {stored, fresh, told, serving(plain), []int32{1}},
		"not again after a restart":        {stored, fresh, empty, down, nil},
		"not one that existed before":      {nil, memberWanting(plain), empty, empty, nil},
		"not one that a cluster shares":    {nil, memberWanting(plain, created, func(m *Member) { m.Registration.Clusters = 2 }), empty, empty, nil},
		"not one that another group hosts": {nil, memberWanting(plain, created, func(m *Member) { m.Arriving = true }), empty, empty, nil},
		"not one with no backend":          {nil, memberWanting(plain, created, noUsableBackend), empty, empty, nil},
		"not one with no certificate":      {nil, memberWanting(secure, created, awaitingCertificate), empty, empty, nil},
		"not a passthrough":                {nil, memberWanting(proxyconfig.Passthrough([]netip.Addr{serviceIP}, clusterIP), created), empty, empty, nil},
	} {
		c.second.Replica = &fleet.Replica{Ordinal: 1, Report: c.second.Report}
		view := scene{stored: c.stored, member: c.member, replicas: []Replica{c.first, c.second}}.advance()
		var advertised []int32
		for _, r := range view.Replicas {
			if slices.Contains(view.Advertised(r), shop) {
				advertised = append(advertised, r.Ordinal)
			}
		}
		NewWithT(t).Expect(advertised).To(Equal(c.advertised), name)
	}
}

func TestAReplicaHasCaughtUpWhenItServesWhatTheOthersDo(t *testing.T) {
	stored := tableWith(plain)
	for name, c := range map[string]struct {
		replica, other Replica
		want           bool
	}{
		"both serve":                {serving(plain), serving(plain), true},
		"only the other serves":     {toldToAdvertise(plain), serving(plain), false},
		"neither serves":            {loaded(nil), loaded(stored), true},
		"the replica is not up yet": {with(loaded(nil), func(r *Replica) { r.up = false }), loaded(nil), false},
	} {
		view := scene{stored: stored, member: memberWanting(plain), replicas: []Replica{c.replica, c.other}}.advance()
		NewWithT(t).Expect(view.HasCaughtUp(c.replica)).To(Equal(c.want), name)
	}
}

func TestACertificateIsInUseUntilNoReplicaOrdersIt(t *testing.T) {
	for name, c := range map[string]struct {
		scene
		ordered, inUse bool
	}{
		"wanted":                    {scene{member: memberWanting(secure)}, true, true},
		"wanted, with no room":      {scene{member: memberWanting(secure), full: true}, false, true},
		"still loaded on a replica": {scene{replicas: []Replica{loaded(tableWith(secure))}}, false, true},
		"given up":                  {scene{member: memberWanting(plain), replicas: []Replica{loaded(nil)}}, false, false},
	} {
		g, view := NewWithT(t), c.advance()
		g.Expect(slices.Contains(view.CertificatesOrdered(), shopFQDN)).To(Equal(c.ordered), name)
		g.Expect(view.CertificatesInUse()[shopFQDN]).To(Equal(c.inUse), name)
	}
}
