// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package kube

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/reference"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/names"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create

// Announcer emits an Event when what there is to say about an object changes, and counts the objects by their verdict
// for the metrics. It serves one kind.
//
// It creates Events itself because client-go's recorder merges those that differ only in their message, and an
// Ingress has no other place to show one.
type Announcer struct {
	client Client
	census census

	mu   sync.Mutex
	said map[types.NamespacedName]announcement
}

type announcement struct {
	uid   types.UID
	notes []note
	// delayed emits a routine wait, unless it is stopped because that has ended.
	delayed *time.Timer
}

func (a announcement) stop() {
	if a.delayed != nil {
		a.delayed.Stop()
	}
}

type note struct {
	eventType string
	reason    meta.Reason
	message   string
}

// NewAnnouncer returns an Announcer that has said nothing.
func NewAnnouncer(c Client) *Announcer {
	return &Announcer{client: c, said: map[types.NamespacedName]announcement{}}
}

// Announce emits whichever of v and warnings was not part of the last call for obj. A zero v is left out, and a routine
// one is emitted only if it lasts.
func (a *Announcer) Announce(ctx context.Context, obj client.Object, v verdict.Verdict, warnings verdict.Warnings) {
	regarding, err := reference.GetReference(a.client.Scheme(), obj)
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
	a.census.count(key, regarding.Kind, v)
	a.mu.Lock()
	last := a.said[key]
	a.mu.Unlock()
	if last.uid != obj.GetUID() {
		last.notes = nil
		if v.IsReady() {
			// It was working before we started, which is no news.
			last.notes = []note{outcome}
		}
	}

	said := announcement{uid: obj.GetUID()}
	if v.IsRoutine() && slices.Contains(last.notes, outcome) {
		said.delayed = last.delayed
	} else {
		last.stop()
	}
	for _, n := range notes {
		switch {
		case slices.Contains(last.notes, n):
		case n == outcome && v.IsRoutine():
			said.delayed = time.AfterFunc(verdict.Patience, func() { a.client.emit(context.WithoutCancel(ctx), *regarding, n) })
		case !a.client.emit(ctx, *regarding, n):
			continue // The next pass tries again.
		}
		said.notes = append(said.notes, n)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.said[key] = said
}

// Forget drops what was said about an object that is gone.
func (a *Announcer) Forget(key types.NamespacedName) {
	a.census.count(key, "", verdict.Verdict{})
	a.mu.Lock()
	defer a.mu.Unlock()
	a.said[key].stop()
	delete(a.said, key)
}

// Emit creates one Normal Event, about something that has happened and is no state of obj.
func (c Client) Emit(ctx context.Context, obj client.Object, reason meta.Reason, format string, args ...any) {
	regarding, err := reference.GetReference(c.Scheme(), obj)
	if err != nil {
		log.FromContext(ctx).Error(err, "Could not refer to an object in an Event")
		return
	}
	c.emit(ctx, *regarding, note{corev1.EventTypeNormal, reason, fmt.Sprintf(format, args...)})
}

// emit reports whether it succeeded.
func (c Client) emit(ctx context.Context, regarding corev1.ObjectReference, n note) bool {
	instance, _ := os.Hostname()
	err := c.Create(ctx, &eventsv1.Event{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: cmp.Or(regarding.Namespace, metav1.NamespaceDefault), GenerateName: names.DNSLabel(regarding.Name, 50) + "-",
		},
		EventTime:           metav1.NowMicro(),
		ReportingController: FieldOwner,
		ReportingInstance:   FieldOwner + "/" + instance,
		Action:              "Reconcile",
		Regarding:           regarding,
		Type:                n.eventType,
		Reason:              string(n.reason),
		Note:                verdict.Truncate(n.message),
	})
	if err != nil {
		log.FromContext(ctx).V(1).Info("Could not emit an Event", "reason", n.reason, "error", err)
	}
	return err == nil
}
