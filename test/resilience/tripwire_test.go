// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package resilience

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"
)

// tripwire stands between the manager and both APIs. A write that trips it takes effect but is never answered, and no
// later write in its lane gets through. For that lane, the manager died at that write, however much later it is killed.
//
// Lanes let one restart serve several unrelated objects.
type tripwire struct {
	mu    sync.Mutex
	lanes []string
	trips func(write) bool
	// run holds what is known of the present manager.
	run *managerRun
}

type managerRun struct {
	// turns has a lock for each named lane, so that none has a second write in flight when it is cut.
	turns sync.Map
	cut   map[string]bool
	// writes counts those that took effect.
	writes int
	// active is when the manager last tried a write or called the admin API.
	active time.Time
}

// arm has trips decide on each write that succeeds from now on. It is not called concurrently, and may be nil. A write
// is in the first of lanes that its name contains, or else in the lane "".
func (t *tripwire) arm(trips func(write) bool, lanes ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.trips, t.lanes = trips, lanes
}

// reset reopens every lane for a new manager.
func (t *tripwire) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.run = &managerRun{cut: map[string]bool{}, active: time.Now()}
}

// touch starts the present silence afresh.
func (t *tripwire) touch() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.run.active = time.Now()
}

// reading is how the present manager stands.
type reading struct {
	tripped bool
	writes  int
	silence time.Duration
}

func (t *tripwire) read() reading {
	t.mu.Lock()
	defer t.mu.Unlock()
	return reading{tripped: len(t.run.cut) > 0, writes: t.run.writes, silence: time.Since(t.run.active)}
}

func laneOf(w write, lanes []string) string {
	for _, lane := range lanes {
		if strings.Contains(w.name, lane) {
			return lane
		}
	}
	return ""
}

func (t *tripwire) intercept(next http.Handler) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		w, isWrite := writeOf(r)
		t.mu.Lock()
		run, lane := t.run, laneOf(w, t.lanes)
		if run != nil && (isWrite || strings.HasPrefix(r.URL.Path, adminAPI)) {
			run.active = time.Now()
		}
		t.mu.Unlock()
		if run == nil || !isWrite {
			next.ServeHTTP(out, r)
			return
		}

		answer := httptest.NewRecorder()
		if !t.pass(run, lane, w, func() bool { next.ServeHTTP(answer, r); return answer.Code < http.StatusMultipleChoices }) {
			<-r.Context().Done()
			return
		}
		maps.Copy(out.Header(), answer.Header())
		out.WriteHeader(answer.Code)
		_, _ = out.Write(answer.Body.Bytes()) // fails only if the manager is gone
	})
}

// pass sends a write, unless its lane is cut. It reports whether the manager may hear the answer.
func (t *tripwire) pass(run *managerRun, lane string, w write, send func() (succeeded bool)) bool {
	if lane != "" {
		turn, _ := run.turns.LoadOrStore(lane, &sync.Mutex{})
		turn.(*sync.Mutex).Lock()
		defer turn.(*sync.Mutex).Unlock()
	}
	t.mu.Lock()
	open := run == t.run && !run.cut[lane]
	t.mu.Unlock()
	if !open {
		return false
	}

	succeeded := send()
	t.mu.Lock()
	defer t.mu.Unlock()
	if succeeded && run == t.run && !run.cut[lane] {
		run.writes++
		run.active = time.Now()
		if t.trips != nil && t.trips(w) {
			run.cut[lane] = true
		}
	}
	return !run.cut[lane]
}
