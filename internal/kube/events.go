// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package kube

import (
	"context"
	"os"
	"slices"
	"sync"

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

// Announcer emits an Event when what there is to say about an object changes. It serves one kind.
//
// It creates Events itself because client-go's recorder merges those that differ only in their message, and an
// Ingress has no other place to show one.
type Announcer struct {
	client Client

	mu   sync.Mutex
	said map[types.NamespacedName]announcement
}

type announcement struct {
	uid   types.UID
	notes []note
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

// Announce emits whichever of v and warnings was not part of the last call for obj. A zero v is left out.
func (a *Announcer) Announce(ctx context.Context, obj client.Object, v verdict.Verdict, warnings verdict.Warnings) {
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
	for _, n := range notes {
		if !slices.Contains(last.notes, n) {
			if err := a.emit(ctx, obj, n); err != nil {
				log.FromContext(ctx).V(1).Info("Could not emit an Event", "reason", n.reason, "error", err)
				continue // The next pass tries again.
			}
		}
		said.notes = append(said.notes, n)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.said[key] = said
}

// Forget drops what was said about an object that is gone.
func (a *Announcer) Forget(key types.NamespacedName) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.said, key)
}

func (a *Announcer) emit(ctx context.Context, obj client.Object, n note) error {
	regarding, err := reference.GetReference(a.client.Scheme(), obj)
	if err != nil {
		return err
	}
	namespace := obj.GetNamespace()
	if namespace == "" {
		namespace = metav1.NamespaceDefault
	}
	instance, _ := os.Hostname()
	return a.client.Create(ctx, &eventsv1.Event{
		ObjectMeta:          metav1.ObjectMeta{Namespace: namespace, GenerateName: names.DNSLabel(obj.GetName(), 50) + "-"},
		EventTime:           metav1.NowMicro(),
		ReportingController: FieldOwner,
		ReportingInstance:   FieldOwner + "/" + instance,
		Action:              "Reconcile",
		Regarding:           *regarding,
		Type:                n.eventType,
		Reason:              string(n.reason),
		Note:                verdict.Truncate(n.message),
	})
}
