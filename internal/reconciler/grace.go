// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package reconciler

import (
	"maps"
	"sync"
	"time"
)

// GraceTimer delays the removal of things that others may still be using. A restart only makes the delay longer.
type GraceTimer[Key comparable] struct {
	mu    sync.Mutex
	since map[Key]time.Time
}

// Left returns how much is left of a delay that began with the first call for key.
func (l *GraceTimer[Key]) Left(key Key, delay time.Duration) time.Duration {
	return max(delay-time.Since(l.Since(key)), 0)
}

// Since returns the time of the first call for key.
func (l *GraceTimer[Key]) Since(key Key) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.since == nil {
		l.since = map[Key]time.Time{}
	}
	if _, begun := l.since[key]; !begun {
		l.since[key] = time.Now()
	}
	return l.since[key]
}

// Forget ends the delay of a thing that is gone, or wanted again.
func (l *GraceTimer[Key]) Forget(key Key) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.since, key)
}

// ForgetIf is Forget for every key that matches.
func (l *GraceTimer[Key]) ForgetIf(matches func(Key) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.since, func(key Key, _ time.Time) bool { return matches(key) })
}

// HoldIf returns how much is left of a delay, for as long as a condition holds. When it no longer does, or the delay is
// over, it returns zero and starts afresh with the next call.
func (l *GraceTimer[Key]) HoldIf(holds bool, key Key, delay time.Duration) time.Duration {
	if holds {
		if left := l.Left(key, delay); left > 0 {
			return left
		}
	}
	l.Forget(key)
	return 0
}
