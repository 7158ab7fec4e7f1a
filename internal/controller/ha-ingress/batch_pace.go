// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress

import (
	"time"

	"golang.org/x/time/rate"

	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
)

const (
	// After freeBatches in a row, batches are at least batchInterval apart, so that a steady trickle of changes shares list calls.
	freeBatches, batchInterval = 5, time.Second
	// The interval after a batch is the shorter of pausePerWrite for each of its writes and pausePerClaimant for each object.
	// So it is long only in a burst on a large tailnet.
	pausePerWrite, pausePerClaimant = 200 * time.Millisecond, 8 * time.Millisecond
	// A batch may have a write for a third of the objects, between these limits. They bound how long its first write waits for its last.
	smallBatchLimit, largeBatchLimit = 200, 1000
)

// batchPace spaces and sizes the batches of a registrar. Each batch costs a list of all Tailscale Services, and a write of its
// groups' whole config. Batches that grow with the tailnet keep those costs in proportion to a burst, instead of to its square.
type batchPace struct{ limiter *rate.Limiter }

func newBatchPace() batchPace {
	return batchPace{rate.NewLimiter(rate.Every(batchInterval), freeBatches)}
}

// delay returns how long it is until a batch may start.
func (p batchPace) delay() time.Duration {
	if p.limiter.Tokens() >= 1 {
		return 0
	}
	return reconciler.UntilAllowed(p.limiter)
}

// start counts a batch as started, and returns how many of the writes that are due it takes.
func (p batchPace) start(due, claimants int) int {
	size := min(due, max(smallBatchLimit, claimants/3), largeBatchLimit)
	p.limiter.Allow()
	p.limiter.SetLimit(rate.Every(max(batchInterval, min(time.Duration(size)*pausePerWrite, time.Duration(claimants)*pausePerClaimant))))
	return size
}
