// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package ingressgroup

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/ledger"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

func TestRegistrations(t *testing.T) {
	const sharedWithTags = ", shared by 2 clusters, with the tags of the first: tag:there"
	refusal := map[proxyconfig.ServiceName]verdict.Verdict{shop: verdict.Stall(meta.ReasonTailnetRefused, "tag").Retry(time.Minute)}
	down := Observation{Outage: errOutage}
	previous := func(generation int64) Observation {
		c := claimant()[0]
		c.Version.Generation = generation
		return Observation{Outage: errOutage, Previous: map[Key]Registration{c.Key: {Version: c.Version, Verdict: verdict.OK(meta.ReasonServing, ""), Clusters: 1}}}
	}
	for name, c := range map[string]struct {
		claimants []*Claimant
		seen      Observation
		// reason is empty if there is no registration.
		reason   meta.Reason
		clusters int32
		note     string
	}{
		"not written yet":         {claimants: claimant(), seen: Observation{Services: Services{}}, reason: meta.ReasonConfigPending},
		"the write was refused":   {claimants: claimant(), seen: Observation{Services: Services{}, Failures: refusal}, reason: meta.ReasonTailnetRefused},
		"written":                 {claimants: claimant(), seen: Observation{Services: listed(here)}, reason: meta.ReasonServing, clusters: 1},
		"shared":                  {claimants: claimant(), seen: Observation{Services: listed(here, there)}, reason: meta.ReasonServing, clusters: 2, note: ", shared by 2 clusters"},
		"shared, with other tags": {claimants: claimant(), seen: Observation{Services: listed(there, here)}, reason: meta.ReasonServing, clusters: 2, note: sharedWithTags},
		"no hostname yet":         {claimants: claimant(func(c *Claimant) { c.Version.Hostname = "" }), seen: Observation{Services: listed(here)}},
		"no group":                {claimants: claimant(withoutGroup), seen: Observation{Services: Services{}}},
		"an outage, with no edit": {claimants: claimant(), seen: Observation{Services: listed(here), Outage: errOutage}, reason: meta.ReasonServing, clusters: 1},
		"an outage, with an edit": {claimants: claimant(newPort), seen: Observation{Services: listed(here), Outage: errOutage}, reason: meta.ReasonTailnetUnavailable, clusters: 1},
		"the group awaits a restore": {
			claimants: claimant(withoutGroup, func(c *Claimant) { c.Group.Obstacle = verdict.Wait(meta.ReasonAwaitingRestore, "") }),
			seen:      Observation{Services: Services{}}, reason: meta.ReasonAwaitingRestore,
		},

		"a restart in an outage: new":        {claimants: claimant(), seen: down, reason: meta.ReasonTailnetUnavailable},
		"a restart in an outage: registered": {claimants: claimant(wasRegistered), seen: down, reason: meta.ReasonServing, clusters: 1},
		"a restart in an outage: shared, with other tags": {
			claimants: claimant(func(c *Claimant) {
				c.Recorded = Recorded{Current: true, Clusters: 2, InheritedTags: []string{"tag:there"}}
			}),
			seen: down, reason: meta.ReasonServing, clusters: 2, note: sharedWithTags,
		},
		"a restart in an outage: a status from a release without inheritedTags": {
			claimants: claimant(func(c *Claimant) { c.Recorded = Recorded{Current: true, Clusters: 2} }),
			seen:      down, reason: meta.ReasonServing, clusters: 2, note: ", shared by 2 clusters",
		},
		"a restart in an outage: a later pass": {claimants: claimant(), seen: previous(1), reason: meta.ReasonServing, clusters: 1},
		"a restart in an outage: a later edit": {claimants: claimant(), seen: previous(0), reason: meta.ReasonTailnetUnavailable, clusters: 1},

		"deleted, not released yet":              {claimants: claimant(finalizing, wasRegistered), seen: Observation{Services: listed(here)}},
		"deleted and released":                   {claimants: claimant(finalizing, wasRegistered), seen: Observation{Services: listed(there)}, reason: meta.ReasonWithdrawing},
		"deleted in an outage":                   {claimants: claimant(finalizing, wasRegistered), seen: down, reason: meta.ReasonTailnetUnavailable},
		"deleted in an outage, never registered": {claimants: claimant(finalizing), seen: down, reason: meta.ReasonWithdrawing},
		"deleted because its parent vanished":    {claimants: claimant(finalizing, parentVanished), seen: Observation{Services: listed(here)}, reason: meta.ReasonWithdrawing},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			r, known := demandOf(c.claimants, ledger.Service{}).Registrations(c.seen)[c.claimants[0].Key]
			g.Expect(known).To(Equal(c.reason != ""))
			g.Expect(r.Verdict).To(And(HaveField("Reason", c.reason), HaveField("RetryAfter", BeZero())))
			g.Expect(r.Clusters).To(Equal(c.clusters))
			g.Expect(r.SharingNote()).To(Equal(c.note))
		})
	}
}
