// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress

import (
	"context"
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/ingressgroup"
	"github.com/tailnet-operator/tailnet-operator/internal/ledger"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
)

// fakeSource is a claimSource with fixed objects.
type fakeSource struct {
	name    string
	objects []*ingressgroup.Claimant
	err     error
	posted  map[types.NamespacedName]ingressgroup.Registration
}

func (s *fakeSource) kind() string                              { return s.name }
func (s *fakeSource) watch(b *builder.Builder) *builder.Builder { return b }

func (s *fakeSource) claimants(context.Context, string) ([]*ingressgroup.Claimant, error) {
	return s.objects, s.err
}

func (s *fakeSource) post(_ context.Context, _ string, registrations map[types.NamespacedName]ingressgroup.Registration) {
	s.posted = registrations
}

// The objects of both sources have the same name, so that only their kind tells them apart.
var sameName = types.NamespacedName{Name: "web"}

func sourceWith(kind, hostname string, age time.Duration) *fakeSource {
	return &fakeSource{name: kind, objects: []*ingressgroup.Claimant{{
		Key: ingressgroup.Key{Kind: kind, NamespacedName: sameName}, Description: "the " + kind, Created: time.Now().Add(-age),
		Version: ingressgroup.Version{Hostname: hostname}, WantedHostname: hostname, Valid: true, Group: ingressgroup.Group{Usable: true},
	}}}
}

// register plays one pass of the registrar on an empty tailnet, and returns the names that it writes, in order.
func register(t *testing.T, sources claimSources) []proxyconfig.ServiceName {
	claimants, err := sources.claimants(t.Context(), "")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	wanted := ingressgroup.NewDemand(ingressgroup.Scope{ClusterID: "here", Ledger: &ledger.Entries{}}, claimants)
	var written []proxyconfig.ServiceName
	services := ingressgroup.Services{}
	for _, w := range wanted.Writes(services, time.Now()) {
		services[w.Claim.Name], written = w.Service, append(written, w.Claim.Name)
	}
	sources.post(t.Context(), "", wanted.Registrations(ingressgroup.Observation{Services: services}))
	return written
}

func TestTheClaimsOfAllSourcesAreWrittenOldestFirst(t *testing.T) {
	g := NewWithT(t)
	services, groups := sourceWith("TailscaleService", "shop", time.Minute), sourceWith("ProxyGroup", "api", time.Hour)
	g.Expect(register(t, claimSources{services, groups})).To(Equal([]proxyconfig.ServiceName{"svc:api", "svc:shop"}))
	for hostname, source := range map[string]*fakeSource{"shop": services, "api": groups} {
		g.Expect(source.posted).To(HaveLen(1))
		g.Expect(source.posted[sameName]).To(And(HaveField("Version.Hostname", hostname), HaveField("Verdict.Reason", meta.ReasonServing)))
	}

	groups.objects = nil
	register(t, claimSources{services, groups})
	g.Expect(groups.posted).To(BeEmpty())
}

func TestOnlyOneSourceGetsAHostname(t *testing.T) {
	g := NewWithT(t)
	newer, older := sourceWith("TailscaleService", "shop", time.Minute), sourceWith("ProxyGroup", "shop", time.Hour)
	expectWinner := func(winner, loser *fakeSource) {
		g.Expect(register(t, claimSources{newer, older})).To(HaveLen(1))
		g.Expect(winner.posted[sameName].Verdict.IsReady()).To(BeTrue())
		g.Expect(loser.posted[sameName].Verdict).To(Equal(ingressgroup.HostnameTaken("shop", "the "+winner.name)))
	}
	expectWinner(older, newer)
	newer.objects[0].Recorded.Clusters = 1 // It was registered before the older object asked for the hostname.
	expectWinner(newer, older)
}

func TestNothingIsPlannedIfOneSourceFails(t *testing.T) {
	broken := &fakeSource{name: "ProxyGroup", err: errors.New("no cache")}
	sources := claimSources{sourceWith("TailscaleService", "shop", 0), broken}
	NewWithT(t).Expect(sources.claimants(t.Context(), "")).Error().To(MatchError(broken.err))
}
