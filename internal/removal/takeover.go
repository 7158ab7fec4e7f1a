// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package removal

import (
	"time"

	"github.com/tailnet-operator/tailnet-operator/internal/tailnet"
)

const (
	// quietAfterLoss is how long a cluster's devices must have been offline for its backup to take over. It outlasts the
	// replacement of a Pod.
	quietAfterLoss = 30 * time.Second
	// detectionLag is how long a control plane may go on showing a device that has lost power as online.
	detectionLag = 2 * time.Minute
	// arrivalPause lets the rest of a restore arrive, so that a cluster is not judged by the first of its devices.
	arrivalPause = 3 * time.Second
)

// Takeover is what is known about the cluster that restored Secrets came from. Two proxies with one identity
// disconnect each other, so starting a second one is as destructive as a removal.
type Takeover struct {
	// Noticed is when the first of the Secrets was seen here, and LastArrival when the newest was created.
	Noticed, LastArrival time.Time
	// Found is set if the admin API has any of their devices. Without one, nothing shows whether the cluster runs.
	Found bool
	// Online is set if any of their devices is. Otherwise LastSeen is when the last one was.
	Online   bool
	LastSeen time.Time
	// Grace is how long to wait for a cluster that went on running beside this one, unless an admin has Confirmed its end.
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

// IsRecent reports whether, at a time, the other cluster may have been lost before the restore and only look alive.
func (t Takeover) IsRecent(at time.Time) bool { return !at.After(t.Noticed.Add(detectionLag)) }

// RanAlongside reports whether the other cluster was still running well after the restore, as in a drill.
func (t Takeover) RanAlongside() bool { return !t.IsRecent(t.LastSeen) }

// Ready reports whether this cluster may start the proxies. If only time is lacking, it also returns how much.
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
