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
func (t *GraceTimer[Key]) Left(key Key, delay time.Duration) time.Duration {
	return max(delay-time.Since(t.Since(key)), 0)
}

// Since returns the time of the first call for key.
func (t *GraceTimer[Key]) Since(key Key) time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.since == nil {
		t.since = map[Key]time.Time{}
	}
	if _, begun := t.since[key]; !begun {
		t.since[key] = time.Now()
	}
	return t.since[key]
}

// Len returns how many delays have begun and are not forgotten.
func (t *GraceTimer[Key]) Len() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.since)
}

// Forget ends the delay of a thing that is gone, or wanted again.
func (t *GraceTimer[Key]) Forget(key Key) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.since, key)
}

// ForgetIf is Forget for every key that matches.
func (t *GraceTimer[Key]) ForgetIf(matches func(Key) bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.since, func(key Key, _ time.Time) bool { return matches(key) })
}

// HoldIf returns how much is left of a delay, for as long as a condition holds. When it no longer does, or the delay is
// over, it returns zero, and the next call starts a new delay.
func (t *GraceTimer[Key]) HoldIf(holds bool, key Key, delay time.Duration) time.Duration {
	if holds {
		if left := t.Left(key, delay); left > 0 {
			return left
		}
	}
	t.Forget(key)
	return 0
}
