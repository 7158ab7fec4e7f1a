// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package reconciler

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/reference"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// EventRecorder emits an Event when an object's verdict or warnings change, and counts the objects by their verdict
// for the metrics. It serves one kind.
//
// It creates Events itself because client-go's recorder merges those that differ only in their message, and an
// Ingress has no other place to show one.
type EventRecorder struct {
	client owned.Client
	gauge  objectGauge

	mu   sync.Mutex
	last map[types.NamespacedName]recorded
}

type recorded struct {
	uid   types.UID
	notes []note
	// delayed emits a routine wait, unless the wait ends first and the timer is stopped.
	delayed *time.Timer
}

func (r recorded) stop() {
	if r.delayed != nil {
		r.delayed.Stop()
	}
}

type note struct {
	eventType string
	reason    meta.Reason
	message   string
}

// NewEventRecorder returns an EventRecorder that has emitted nothing yet.
func NewEventRecorder(c owned.Client) *EventRecorder {
	return &EventRecorder{client: c, last: map[types.NamespacedName]recorded{}}
}

// Record emits whichever of v and warnings was not part of the last call for obj. A zero v is left out, and a routine
// one is emitted only if it lasts.
func (r *EventRecorder) Record(ctx context.Context, obj client.Object, v verdict.Verdict, warnings verdict.Warnings) {
	regarding, err := reference.GetReference(r.client.Scheme(), obj)
	if err != nil {
		log.FromContext(ctx).Error(err, "Could not refer to an object in an Event")
		return
	}
	var notes []note
	for _, warning := range warnings {
		notes = append(notes, note{corev1.EventTypeWarning, warning.Reason, warning.Message})
	}
	outcome := note{corev1.EventTypeNormal, v.Reason, v.Message}
	if v.State == verdict.Stalled || v.State == verdict.Failing {
		outcome.eventType = corev1.EventTypeWarning
	}
	if v.Reason != "" && !slices.Contains(notes, outcome) {
		notes = append(notes, outcome)
	}

	key := client.ObjectKeyFromObject(obj)
	r.gauge.count(key, regarding.Kind, v)
	r.mu.Lock()
	last := r.last[key]
	r.mu.Unlock()
	if last.uid != obj.GetUID() {
		last.notes = nil
		if v.IsReady() {
			// The object was already Ready when the operator started, which needs no Event.
			last.notes = []note{outcome}
		}
	}

	next := recorded{uid: obj.GetUID()}
	if v.IsRoutine() && slices.Contains(last.notes, outcome) {
		next.delayed = last.delayed
	} else {
		last.stop()
	}
	for _, n := range notes {
		switch {
		case slices.Contains(last.notes, n):
		case n == outcome && v.IsRoutine():
			next.delayed = time.AfterFunc(verdict.Patience, func() { r.emit(context.WithoutCancel(ctx), *regarding, n) })
		case !r.emit(ctx, *regarding, n):
			continue // The next pass tries again.
		}
		next.notes = append(next.notes, n)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.last[key] = next
}

// Forget drops what was recorded for an object that is gone.
func (r *EventRecorder) Forget(key types.NamespacedName) {
	r.gauge.count(key, "", verdict.Verdict{})
	r.mu.Lock()
	defer r.mu.Unlock()
	r.last[key].stop()
	delete(r.last, key)
}

// Uncount removes an object from the metrics if it is counted under reason.
func (r *EventRecorder) Uncount(key types.NamespacedName, reason meta.Reason) {
	r.gauge.retract(key, reason)
}

func (r *EventRecorder) emit(ctx context.Context, regarding corev1.ObjectReference, n note) bool {
	return r.client.CreateEvent(ctx, regarding, n.eventType, n.reason, n.message)
}
