// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package reconciler

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// timePerEntry is how long a busy writer pauses between passes, for each entry in its table.
	timePerEntry = time.Millisecond
	// timePerRecord is the same for a table that no traffic waits for.
	timePerRecord = 5 * time.Millisecond
	// freePasses is more passes than one change needs from start to finish, so that only a burst of changes is slowed.
	freePasses = 20
)

// RebuildLimiter spaces the passes of a writer that rebuilds a whole table in every pass. A burst of N changes would otherwise cost
// N passes of N entries, in CPU and in bytes written; with pauses that grow with the table, it costs about N log N.
type RebuildLimiter struct {
	// Unhurried lengthens the pauses. It is for a table that is only a record.
	Unhurried bool

	mu       sync.Mutex
	limiters map[string]*rate.Limiter
}

// Delay returns how long a pass over a table has to wait. If that is zero, it counts the pass as started.
func (l *RebuildLimiter) Delay(table string) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	limiter := l.limiters[table]
	if limiter == nil || limiter.Allow() {
		return 0
	}
	return UntilAllowed(limiter)
}

// UntilAllowed returns how long it takes until a limiter allows one more event. It is never zero.
func UntilAllowed(limiter *rate.Limiter) time.Duration {
	wait := time.Duration((1 - limiter.Tokens()) / float64(limiter.Limit()) * float64(time.Second))
	return max(wait, time.Millisecond)
}

// Resize notes how many entries a pass has found in a table.
func (l *RebuildLimiter) Resize(table string, entries int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	pause := timePerEntry
	if l.Unhurried {
		pause = timePerRecord
	}
	limit := rate.Every(time.Duration(entries) * pause)
	switch {
	case entries == 0:
		delete(l.limiters, table)
	case l.limiters[table] != nil:
		l.limiters[table].SetLimit(limit)
	case l.limiters == nil:
		l.limiters = map[string]*rate.Limiter{table: rate.NewLimiter(limit, freePasses)}
	default:
		l.limiters[table] = rate.NewLimiter(limit, freePasses)
	}
}
