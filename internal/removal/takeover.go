// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package removal

import (
	"time"

	"github.com/tailnet-operator/tailnet-operator/internal/tailnet"
)

const (
	// quietAfterLoss is how long a cluster's devices must have been offline before a cluster restored from its backup
	// takes over. It is longer than replacing a Pod takes.
	quietAfterLoss = 30 * time.Second
	// detectionLag is how long a control plane may go on showing a device that has lost power as online.
	detectionLag = 2 * time.Minute
	// arrivalPause gives a restore time to create the remaining Secrets, so that the decision does not rest on the
	// first device alone.
	arrivalPause = 3 * time.Second
)

// Takeover is what is known about the cluster that restored Secrets came from. Two proxies with the same
// identity disconnect each other, so starting a restored proxy while the original runs is as destructive as
// a removal.
type Takeover struct {
	// Noticed is when the first of the Secrets was seen here, and LastArrival when the newest was created.
	Noticed, LastArrival time.Time
	// Found is set if the admin API has any of the Secrets' devices. Without one, nothing shows whether the other
	// cluster runs.
	Found bool
	// Online is set if any of those devices is online. Otherwise LastSeen is when the last of them went offline.
	Online   bool
	LastSeen time.Time
	// Grace is how long to wait for a cluster that kept running after the restore, unless an admin has Confirmed that it
	// is gone.
	Grace     time.Duration
	Confirmed bool
}

// Note adds a restored replica: when its Secrets were created, and its device, which is nil if it has none.
func (t *Takeover) Note(arrived time.Time, device *tailnet.Device) {
	if arrived.After(t.LastArrival) {
		t.LastArrival = arrived
	}
	if device == nil {
		return
	}
	t.Found = true
	if t.Online = t.Online || device.Online(); device.OfflineSince.After(t.LastSeen) {
		t.LastSeen = device.OfflineSince
	}
}

// IsRecent reports whether at is so soon after the restore that a cluster which was lost before it could still
// appear online.
func (t Takeover) IsRecent(at time.Time) bool { return !at.After(t.Noticed.Add(detectionLag)) }

// RanAlongside reports whether the other cluster was still running well after the restore, as in a
// disaster recovery drill.
func (t Takeover) RanAlongside() bool { return !t.IsRecent(t.LastSeen) }

// Ready reports whether this cluster may start the restored proxies. If it only has to wait, Ready also
// returns for how long.
func (t Takeover) Ready(now time.Time) (ready bool, left time.Duration) {
	if t.Online || (!t.Found && !t.Confirmed) {
		return false, 0
	}
	quiet := min(quietAfterLoss, t.Grace)
	if t.RanAlongside() && !t.Confirmed {
		quiet = t.Grace
	}
	left = max(t.LastSeen.Add(quiet).Sub(now), t.LastArrival.Add(arrivalPause).Sub(now), 0)
	return left == 0, left
}
