// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package reconciler

import (
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

const (
	// timePerEntry is how long a busy writer pauses between passes for each entry that it has.
	timePerEntry = 500 * time.Microsecond
	// freePasses is more than one change takes from start to finish, so that only a burst of them is slowed.
	freePasses = 20
)

// RebuildLimiter spaces the passes of a writer that rebuilds a whole table in each. A burst of N changes would otherwise cost
// N passes of N entries, in CPU and in bytes written; with pauses that grow with the table, it costs about N log N.
type RebuildLimiter struct {
	mu       sync.Mutex
	limiters map[string]*rate.Limiter
}

// Admit returns nil if a pass over a table may start now, and else a verdict that has the controller come back in time.
func (p *RebuildLimiter) Admit(table string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	limiter := p.limiters[table]
	if limiter == nil || limiter.Allow() {
		return nil
	}
	return AwaitTurn(limiter)
}

// AwaitTurn returns a verdict that has a controller come back when a limiter allows one more.
func AwaitTurn(limiter *rate.Limiter) error {
	pause := time.Duration((1 - limiter.Tokens()) / float64(limiter.Limit()) * float64(time.Second))
	return verdict.Wait(meta.ReasonConfigPending, "letting changes gather").Retry(max(pause, time.Millisecond))
}

// Resize notes how many entries a pass has found in a table.
func (p *RebuildLimiter) Resize(table string, entries int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	limit := rate.Every(time.Duration(entries) * timePerEntry)
	switch {
	case entries == 0:
		delete(p.limiters, table)
	case p.limiters[table] != nil:
		p.limiters[table].SetLimit(limit)
	case p.limiters == nil:
		p.limiters = map[string]*rate.Limiter{table: rate.NewLimiter(limit, freePasses)}
	default:
		p.limiters[table] = rate.NewLimiter(limit, freePasses)
	}
}
