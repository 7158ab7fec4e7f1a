// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package reconciler

import (
	"context"
	"path"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/reference"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

const (
	// renewAfter and renewJitter have an Event renewed after 20 to 25 minutes. By default the API server keeps one for an hour.
	renewAfter, renewJitter = 20 * time.Minute, 0.25
	// EventLifetime is the age beyond which an Event describes a problem that has ended, since it would have been renewed.
	EventLifetime = 30 * time.Minute
	// emitRetry is the longest wait before another attempt at an Event that could not be written.
	emitRetry = time.Minute
)

// EventRecorder emits an Event when an object's verdict or warnings change, and counts the objects by their verdict
// for the metrics. It serves one kind. While a warning or a verdict other than Ready lasts, it renews the Event and logs
// the problem again.
//
// It creates Events itself because client-go's recorder merges those that differ only in their message, and an
// Ingress has no other place to show one.
type EventRecorder struct {
	client owned.Client
	gauge  objectGauge

	mu   sync.Mutex
	last map[types.NamespacedName]recorded
	// waiting counts the entries of last that are in a routine wait.
	waiting int
}

type recorded struct {
	uid   types.UID
	notes []owned.Note
	// renewAt is when the notes are due to be emitted again. They share it, so that one pass renews them all.
	renewAt time.Time
	// delayed emits a routine wait, unless the wait ends first and the timer is stopped.
	delayed *time.Timer
}

func (r recorded) stop() {
	if r.delayed != nil {
		r.delayed.Stop()
	}
}

// waits returns 1 for an object in a routine wait, and otherwise 0.
func (r recorded) waits() int {
	if r.delayed == nil {
		return 0
	}
	return 1
}

// NewEventRecorder returns an EventRecorder that has emitted nothing yet.
func NewEventRecorder(c owned.Client) *EventRecorder {
	return &EventRecorder{client: c, last: map[types.NamespacedName]recorded{}}
}

// Record emits whichever of v and warnings was not part of the last call for obj, or is due to be renewed. A zero v is
// left out, and a routine one is emitted only if it lasts. The running pass is repeated in time for the next renewal.
func (r *EventRecorder) Record(ctx context.Context, obj client.Object, v verdict.Verdict, warnings verdict.Warnings) {
	r.record(ctx, client.ObjectKeyFromObject(obj), obj, v, warnings)
}

// record is Record with the key under which the call is remembered.
func (r *EventRecorder) record(ctx context.Context, key types.NamespacedName, obj client.Object, v verdict.Verdict, warnings verdict.Warnings) {
	regarding, err := reference.GetReference(r.client.Scheme(), obj)
	if err != nil {
		log.FromContext(ctx).Error(err, "Could not refer to an object in an Event")
		return
	}
	r.gauge.count(key, regarding.Kind, v)
	notes, outcome := notesOf(v, warnings)
	r.mu.Lock()
	last := r.last[key]
	patience := verdict.PatienceBehind(r.waiting - last.waits())
	r.mu.Unlock()
	if last.uid != obj.GetUID() {
		last.notes = nil
		if v.IsReady() {
			// The object was already Ready when the operator started, which needs no Event.
			last.notes = []owned.Note{outcome}
		}
	}

	next := recorded{uid: obj.GetUID(), renewAt: last.renewAt}
	due := !time.Now().Before(last.renewAt)
	if due {
		next.renewAt = time.Now().Add(wait.Jitter(renewAfter, renewJitter))
	}
	if v.IsRoutine() && slices.Contains(last.notes, outcome) {
		next.delayed = last.delayed
	} else {
		last.stop()
	}
	for _, note := range notes {
		var err error
		known, lasting := slices.Contains(last.notes, note), note != outcome || !v.IsReady()
		switch {
		case known && (!lasting || !due):
		case !lasting:
			err = r.client.CreateEvent(ctx, *regarding, note)
		case known:
			err = r.stand(ctx, *regarding, note, "Problem persists")
		case note != outcome:
			err = r.stand(ctx, *regarding, note, "Warning")
		case v.IsRoutine():
			next.delayed = time.AfterFunc(patience, func() {
				_ = r.stand(context.WithoutCancel(ctx), *regarding, note, "Still waiting") // The renewal tries again.
			})
		default:
			err = r.client.RepeatEvent(ctx, *regarding, note) // New logs the change of verdict.
		}

		renewIn := max(time.Until(next.renewAt), time.Second)
		if err == nil {
			next.notes = append(next.notes, note)
		} else {
			log.FromContext(ctx).V(1).Info("Could not emit an Event", "reason", note.Reason, "error", err)
			renewIn = emitRetry
		}
		if lasting {
			agendaOf(ctx).add(verdict.Warning{Reason: note.Reason, Message: note.Message})
			agendaOf(ctx).again(renewIn)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiting += next.waits() - r.last[key].waits()
	r.last[key] = next
}

// notesOf returns what there is to say about an object, and the note of v, which comes last unless v is zero.
func notesOf(v verdict.Verdict, warnings verdict.Warnings) (notes []owned.Note, outcome owned.Note) {
	outcome = owned.Note{Type: corev1.EventTypeNormal, Action: owned.ActionReconcile, Reason: v.Reason, Message: v.Message}
	if isProblem(v) {
		outcome.Type = corev1.EventTypeWarning
	}
	for _, warning := range warnings {
		note := owned.Note{Type: corev1.EventTypeWarning, Action: owned.ActionWarn, Reason: warning.Reason, Message: warning.Message}
		repeatsVerdict := isProblem(v) && warning.Reason == v.Reason && warning.Message == v.Message
		if !repeatsVerdict && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	if v.Reason != "" {
		notes = append(notes, outcome)
	}
	return notes, outcome
}

// stand logs a problem, and creates or renews its Event.
func (r *EventRecorder) stand(ctx context.Context, regarding corev1.ObjectReference, note owned.Note, logMessage string) error {
	log.FromContext(ctx).Info(logMessage, "regarding", regarding.Kind+" "+path.Join(regarding.Namespace, regarding.Name),
		"reason", string(note.Reason), "message", note.Message)
	return r.client.RepeatEvent(ctx, regarding, note)
}

// Forget drops what was recorded for an object that is gone.
func (r *EventRecorder) Forget(key types.NamespacedName) {
	r.gauge.count(key, "", verdict.Verdict{})
	r.mu.Lock()
	defer r.mu.Unlock()
	r.last[key].stop()
	r.waiting -= r.last[key].waits()
	delete(r.last, key)
}

// Uncount removes an object from the metrics if it is counted under reason.
func (r *EventRecorder) Uncount(key types.NamespacedName, reason meta.Reason) {
	r.gauge.retract(key, reason)
}
