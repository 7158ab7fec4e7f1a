// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package sweep

import (
	"maps"
	"time"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/ledger"
	"github.com/tailnet-operator/tailnet-operator/internal/removal"
	"github.com/tailnet-operator/tailnet-operator/internal/timing"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// restorePoll is how often to look at the devices of a cluster that may have only just lost power.
var restorePoll = timing.Scaled(5 * time.Second)

// judgeRestores finds, for each cluster whose Secrets were restored here, whether it still runs their proxies.
func (s *sweep) judgeRestores() {
	byCluster := map[string][]fleet.Identity{}
	for _, held := range s.Identities {
		if held.RestoredFrom != nil {
			byCluster[held.RestoredFrom.UID] = append(byCluster[held.RestoredFrom.UID], held)
		}
	}
	for uid, restore := range s.page.Restores {
		if s.page.Gives(ledger.TakeOverFrom, uid) {
			restore.Confirmed = true
			s.page.Restores[uid] = restore
			s.page.Spend(ledger.TakeOverFrom)
		}
	}
	// A cluster with the same --cluster-id stays in the ledger after its Secrets are gone, because its Tailscale Services
	// cannot be told from this cluster's.
	maps.DeleteFunc(s.page.Restores, func(uid string, restore ledger.Restore) bool {
		return byCluster[uid] == nil && (restore.Ended || restore.Confirmed || restore.ClusterID != s.Fleets.ClusterID)
	})
	for _, identities := range byCluster {
		v := s.judgeRestore(*identities[0].RestoredFrom, identities)
		for _, held := range identities {
			if held.Doubt == removal.NoDoubt {
				s.findings.Add(held, v)
			}
		}
	}
}

// judgeRestore returns a Ready verdict once the devices of a cluster may be started here.
func (s *sweep) judgeRestore(from fleet.Cluster, identities []fleet.Identity) verdict.Verdict {
	restore, known := s.page.Restores[from.UID]
	if !known {
		restore = ledger.Restore{Noticed: s.began.UTC().Truncate(time.Second), ClusterID: from.ID}
	}
	takeover := removal.Takeover{Noticed: restore.Noticed, Grace: s.Fleets.OrphanGrace, Confirmed: restore.Confirmed, Found: restore.Ended}
	for _, held := range identities {
		takeover.Note(held.Arrived, held.Device)
		// If the credentials may be for another tailnet, the device's state is unknown, so it counts as online.
		takeover.Online = takeover.Online || held.Doubt != removal.NoDoubt
	}
	ready, left := takeover.Ready(s.began)
	restore.Ended = ready
	s.page.Restores[from.UID] = restore
	s.again(left)
	if takeover.Online && takeover.IsRecent(s.began) {
		s.again(restorePoll)
	}

	cluster, command := "another cluster", s.Fleets.Ledger.Command(ledger.TakeOverFrom, from.UID, s.tailnet)
	if from.ID != "" {
		cluster = "cluster " + from.ID
	}
	switch {
	case ready:
		return verdict.OK(meta.ReasonServing, "%s no longer runs its proxies", cluster)
	case takeover.Online:
		return verdict.Stall(meta.ReasonInUseElsewhere, "the proxies were restored from %s, whose devices are online, so they are not started here; "+
			"they start once that cluster has stopped. Deleting this object does that cluster no harm", cluster)
	case !takeover.Found && !takeover.Confirmed:
		return verdict.Stall(meta.ReasonInUseElsewhere, "the proxies were restored from %s, and none of their devices exists any more, "+
			"so nothing shows whether that cluster still runs; if it is gone for good, run `%s`", cluster, command)
	case takeover.RanAlongside() && !takeover.Confirmed:
		return verdict.Stall(meta.ReasonInUseElsewhere, "the proxies were restored from %s, which ran on until %s and may come back, so they start here at %s; "+
			"if it is gone for good, run `%s`", cluster, takeover.LastSeen.UTC().Format(time.RFC3339),
			takeover.LastSeen.Add(takeover.Grace).UTC().Format(time.RFC3339), command)
	}
	return verdict.Wait(meta.ReasonInUseElsewhere, "the proxies were restored from %s, and start here in a moment if its devices stay offline", cluster)
}
