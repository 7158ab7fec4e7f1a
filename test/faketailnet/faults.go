// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package faketailnet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"time"
)

// Fault makes calls to the admin API fail. By default the call has no effect
// and is answered with Status.
type Fault struct {
	// Route is the route that fails. Empty means all, including the token routes.
	Route Route
	// Times is how many calls fail. Zero means all, until the fault is cleared.
	Times int
	// Status defaults to 500.
	Status int
	// RetryAfter, if set, is sent as Retry-After, rounded up to whole seconds.
	RetryAfter time.Duration
	// HTML sends a load balancer's error page in place of JSON.
	HTML bool
	// Message replaces the status's own text in a JSON answer.
	Message string
	// Empty answers 200 with an empty JSON object, which a client reads as an empty list.
	Empty bool
	// Hang holds the call until the caller gives up. If the fault is cleared
	// first, the call is served.
	Hang bool
	// LoseReply applies the call before it fails. With neither Status nor Hang,
	// the connection is then dropped.
	LoseReply bool
}

// Inject adds a fault and returns a function that clears it. Where several
// match a call, the oldest applies.
func (t *Tailnet) Inject(fault Fault) (clearFault func()) {
	active := &activeFault{Fault: fault}
	active.cleared, active.clear = context.WithCancel(context.Background())
	t.traffic.mu.Lock()
	defer t.traffic.mu.Unlock()
	t.traffic.faults = append(t.traffic.faults, active)
	return active.clear
}

// ClearFaults clears every fault and the latency.
func (t *Tailnet) ClearFaults() {
	t.traffic.mu.Lock()
	defer t.traffic.mu.Unlock()
	for _, fault := range t.traffic.faults {
		fault.clear()
	}
	t.traffic.faults, t.traffic.latency = nil, 0
}

// SetLatency delays every call to the admin API.
func (t *Tailnet) SetLatency(latency time.Duration) {
	t.traffic.mu.Lock()
	defer t.traffic.mu.Unlock()
	t.traffic.latency = latency
}

// Calls returns how many calls have arrived on the given routes, or on all if
// none is given. Calls that failed count too.
func (t *Tailnet) Calls(routes ...Route) int {
	total := 0
	for route, n := range t.CallsByRoute() {
		if len(routes) == 0 || slices.Contains(routes, route) {
			total += n
		}
	}
	return total
}

// CallsByRoute returns the count of each route that has been called.
func (t *Tailnet) CallsByRoute() map[Route]int {
	t.traffic.mu.Lock()
	defer t.traffic.mu.Unlock()
	return maps.Clone(t.traffic.calls)
}

// ResetCalls sets every count to zero.
func (t *Tailnet) ResetCalls() {
	t.traffic.mu.Lock()
	defer t.traffic.mu.Unlock()
	clear(t.traffic.calls)
}

// traffic counts calls and applies faults to them. Its lock is separate from that of the tailnet's state.
type traffic struct {
	mu      sync.Mutex
	calls   map[Route]int
	faults  []*activeFault
	latency time.Duration
}

type activeFault struct {
	Fault
	hits    int
	cleared context.Context
	clear   context.CancelFunc
}

// admit counts a call, and returns its delay and its fault, if it has one.
func (tr *traffic) admit(route Route) (time.Duration, *activeFault) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	if tr.calls == nil {
		tr.calls = map[Route]int{}
	}
	tr.calls[route]++
	for _, f := range tr.faults {
		if f.cleared.Err() == nil && (f.Route == "" || f.Route == route) && (f.Times == 0 || f.hits < f.Times) {
			f.hits++
			return tr.latency, f
		}
	}
	return tr.latency, nil
}

func (tr *traffic) serve(route Route, w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
	latency, fault := tr.admit(route)
	select {
	case <-time.After(latency):
	case <-r.Context().Done():
		return
	}
	if fault == nil {
		next(w, r)
		return
	}
	if fault.LoseReply {
		next(httptest.NewRecorder(), r)
	}
	if fault.Hang {
		select {
		case <-fault.cleared.Done():
		case <-r.Context().Done():
			return
		}
	}
	switch {
	case fault.LoseReply && fault.Status == 0:
		panic(http.ErrAbortHandler)
	case fault.Hang && !fault.LoseReply:
		next(w, r)
	default:
		fault.reply(w)
	}
}

func (f *Fault) reply(w http.ResponseWriter) {
	if f.Empty {
		writeJSON(w, http.StatusOK, struct{}{})
		return
	}
	status := cmp.Or(f.Status, http.StatusInternalServerError)
	if f.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(f.RetryAfter.Seconds()))))
	}
	if !f.HTML {
		writeJSON(w, status, errorBody{Message: cmp.Or(f.Message, http.StatusText(status))})
		return
	}
	w.Header().Set("Content-Type", "text/html")
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, "<html><body><h1>%d %s</h1></body></html>\n", status, http.StatusText(status))
}
