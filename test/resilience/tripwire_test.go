// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package resilience

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
)

// tripwire stands between the manager and both APIs. A write that trips it takes effect but is never answered, and no
// later write in its lane gets through. For that lane, the manager died at that write, however much later it is killed.
//
// Lanes let one restart serve several unrelated objects.
type tripwire struct {
	mu    sync.Mutex
	lanes []string
	trips func(write) bool
	// run holds what is known of the present manager. It is nil until the first reset.
	run *managerRun
}

type managerRun struct {
	tailnet *faketailnet.Tailnet
	// turns has a lock for each named lane, so that none has a second write in flight when it is cut.
	turns  map[string]*sync.Mutex
	cut    map[string]bool
	halted bool
	// writes counts those that took effect.
	writes int
	// wrote is when the manager last tried a write, and active when it last did that or called the admin API.
	wrote, active time.Time
}

// arm has trips decide on each write that succeeds from now on. It is not called concurrently, and may be nil. A write
// is in the first of lanes that its name contains, or else in the lane "".
func (t *tripwire) arm(trips func(write) bool, lanes ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.trips, t.lanes = trips, lanes
}

// halt lets no further write through, and waits for those in named lanes. Else one could take effect unseen.
func (t *tripwire) halt() {
	var turns []*sync.Mutex
	t.mu.Lock()
	if t.run != nil {
		t.run.halted, turns = true, slices.Collect(maps.Values(t.run.turns))
	}
	t.mu.Unlock()
	for _, turn := range turns {
		turn.Lock()
		defer turn.Unlock()
	}
}

// reset reopens every lane for a new manager.
func (t *tripwire) reset(tailnet *faketailnet.Tailnet) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.run = &managerRun{tailnet: tailnet, turns: map[string]*sync.Mutex{}, cut: map[string]bool{}, wrote: time.Now(), active: time.Now()}
}

// touch starts the present silence afresh.
func (t *tripwire) touch() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.run.active = time.Now()
}

// reading is how the present manager stands.
type reading struct {
	tripped             bool
	writes              int
	silence, sinceWrite time.Duration
}

func (t *tripwire) read() reading {
	t.mu.Lock()
	defer t.mu.Unlock()
	return reading{tripped: len(t.run.cut) > 0, writes: t.run.writes, silence: time.Since(t.run.active), sinceWrite: time.Since(t.run.wrote)}
}

func laneOf(name string, lanes []string) string {
	for _, lane := range lanes {
		if strings.Contains(name, lane) {
			return lane
		}
	}
	return ""
}

func (t *tripwire) intercept(next http.Handler) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		t.mu.Lock()
		run, lanes := t.run, t.lanes
		t.mu.Unlock()
		if run == nil {
			next.ServeHTTP(out, r)
			return
		}
		w, isWrite := writeOf(r, run.tailnet)
		if isWrite || strings.HasPrefix(r.URL.Path, adminAPI) {
			t.touch()
		}
		if !isWrite {
			next.ServeHTTP(out, r)
			return
		}

		answer := httptest.NewRecorder()
		if !t.pass(run, laneOf(w.name, lanes), w, func() bool { next.ServeHTTP(answer, r); return answer.Code < http.StatusMultipleChoices }) {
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
		turn := t.turn(run, lane)
		turn.Lock()
		defer turn.Unlock()
	}
	t.mu.Lock()
	run.wrote = time.Now()
	open := !run.halted && !run.cut[lane]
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

func (t *tripwire) turn(run *managerRun, lane string) *sync.Mutex {
	t.mu.Lock()
	defer t.mu.Unlock()
	if run.turns[lane] == nil {
		run.turns[lane] = &sync.Mutex{}
	}
	return run.turns[lane]
}
