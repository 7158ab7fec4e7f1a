// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"context"
	"maps"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/internal/gateway"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/timing"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// departure is how long a group keeps a Gateway that answers on another, so that its open connections can end.
var departure = timing.Scaled(time.Minute)

// translation keeps a Translator up to date with the cluster.
type translation struct {
	*gateway.Translator
	inputs inputs
	live   client.Reader

	// read is the gateway.Cluster of the running pass.
	read func(gateway.Key) []client.Object
	// failed has the reads that have to be repeated.
	failed map[gateway.Key]error
	ahead  policiesAhead

	tables map[string]*gateway.Table
	// outdated is set until the tables can be written. unchecked is set while they may lack an AccessPolicy.
	outdated, unchecked bool

	// groups has the ProxyGroup of each Gateway, and leaving those that it has had since it last settled.
	groups     map[gateway.Key]string
	leaving    map[gateway.Key][]string
	departures reconciler.GraceTimer[gateway.Key]
}

// Read implements gateway.Cluster.
func (t *translation) Read(key gateway.Key) []client.Object { return t.read(key) }

// begin prepares the reads of a pass.
func (t *translation) begin(ctx context.Context) {
	t.read = func(key gateway.Key) []client.Object {
		objects, err := t.inputs[key.Kind].read(ctx, t.live, key)
		if err != nil {
			t.failed[key] = err
		}
		if key.Kind == gateway.KindAccessPolicy {
			return t.ahead.over(objects, key.Namespace)
		}
		return objects
	}
}

func (t *translation) invalidate(keys map[gateway.Key]bool) {
	failed := t.failed
	t.failed = map[gateway.Key]error{}
	for key := range failed {
		t.Invalidate(key)
		t.outdated = true
	}
	for key := range keys {
		if t.ahead[key] != nil { // The cache has caught up, or is about to.
			delete(t.ahead, key)
			t.unchecked = true
		}
		t.outdated = t.Invalidate(key) || t.outdated
	}
}

// update brings the tables up to date. After an error they must not be written.
func (t *translation) update(ctx context.Context) error {
	if !t.outdated {
		return nil
	}
	t.translate()
	if t.noteMoves() {
		t.translate()
	}
	if t.unchecked {
		changed, err := t.ahead.catchUp(ctx, t.live, t.Translator)
		if err != nil {
			return err
		}
		if changed {
			t.translate()
		}
	}
	for _, err := range t.failed {
		return err
	}
	t.outdated, t.unchecked = false, false
	return nil
}

func (t *translation) translate() {
	var renewed bool
	t.tables, renewed = t.Translate(t.leaving)
	t.unchecked = t.unchecked || renewed
}

// noteMoves reports whether a Gateway has just changed its group.
func (t *translation) noteMoves() (moved bool) {
	before := t.groups
	t.groups = t.Groups()
	for key, group := range t.groups {
		if old, known := before[key]; known && old != group {
			t.leaving[key], moved = append(t.leaving[key], old), true
			t.departures.Forget(key)
		}
	}
	return moved
}

// endMoves drops each Gateway from its old group once it has answered on the new one for long enough. It returns how soon
// to call it again.
func (t *translation) endMoves(answers func(gateway.Key) bool) (next time.Duration) {
	maps.DeleteFunc(t.leaving, func(key gateway.Key, _ []string) bool {
		if _, exists := t.groups[key]; exists && !answers(key) {
			t.departures.Forget(key)
			return false
		}
		left := t.departures.HoldIf(true, key, departure)
		next, t.outdated = verdict.Sooner(next, max(left, time.Millisecond)), t.outdated || left == 0
		return left == 0
	})
	return next
}
