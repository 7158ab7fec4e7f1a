// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"errors"
	"iter"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

const (
	// downTime is how long an endpoint that could not be reached gets no traffic, while there are others.
	downTime = 5 * time.Second
	// maxCandidates bounds the time that a request spends on endpoints that are gone.
	maxCandidates = 3
)

var errNoEndpoint = errors.New("the backend has no ready endpoint")

// backend is a port of a Service.
type backend struct {
	name      string
	endpoints []endpoint
	// fallback is nil for a Service with no ClusterIP.
	fallback *endpoint
	tls      *routetable.BackendTLS
	refused  bool
	turn     atomic.Uint32

	// secure has the transports over TLS, by the name of the client certificate. A connection that was verified as one
	// backend must not be reused for another.
	mu     sync.Mutex
	secure map[string]*http.Transport
}

type endpoint struct {
	address string
	// downUntil is in Unix nanoseconds, or zero.
	downUntil atomic.Int64
}

func (e *endpoint) markDown() { e.downUntil.Store(time.Now().Add(downTime).UnixNano()) }

func (e *endpoint) isDown() bool {
	until := e.downUntil.Load()
	return until != 0 && time.Now().UnixNano() < until
}

func newBackend(name string, from *routetable.Backend) *backend {
	b := &backend{name: name, endpoints: make([]endpoint, len(from.Endpoints)), tls: from.TLS, refused: from.Refused}
	for i, address := range from.Endpoints {
		b.endpoints[i].address = address
	}
	if from.Fallback != "" {
		b.fallback = &endpoint{address: from.Fallback}
	}
	b.turn.Store(rand.Uint32())
	return b
}

func (b *backend) addTo(t *table) {
	t.remove(b.name)
	t.backends[b.name] = b
}

// usable returns the backend with a name, or nil if it may get no traffic.
func (t *table) usable(name string) *backend {
	if b := t.backends[name]; b != nil && !b.refused {
		return b
	}
	return nil
}

// candidates yields the endpoints to try for one request: the next in turn that are not down, and then the fallback.
func (b *backend) candidates() iter.Seq[*endpoint] {
	return func(yield func(*endpoint) bool) {
		count := len(b.endpoints)
		if count == 0 {
			return
		}
		start, tried := int(b.turn.Add(1)%uint32(count)), 0
		for i := 0; i < count && tried < maxCandidates; i++ {
			if e := &b.endpoints[(start+i)%count]; !e.isDown() {
				if tried++; !yield(e) {
					return
				}
			}
		}
		if b.fallback != nil && !yield(b.fallback) {
			return
		}
		if tried == 0 {
			yield(&b.endpoints[start])
		}
	}
}

func (b *backend) closeIdle() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, transport := range b.secure {
		go transport.CloseIdleConnections() // Closing TLS writes to the peer, and the table is locked.
	}
}

// pick chooses one of a rule's targets by weight. Its backend is nil if there is none that may get traffic.
func (t *table) pick(rule *routetable.Rule) (*routetable.Target, *backend) {
	target := weighted(rule.Targets)
	if target == nil {
		return nil, nil
	}
	return target, t.usable(target.Backend)
}

// weighted returns one of targets at random, or nil if they have no weight.
func weighted(targets []routetable.Target) *routetable.Target {
	var total int64
	for i := range targets {
		total += int64(targets[i].Weight)
	}
	if total <= 0 {
		return nil
	}
	draw := rand.Int64N(total)
	for i := range targets {
		if draw -= int64(targets[i].Weight); draw < 0 {
			return &targets[i]
		}
	}
	return nil
}
