// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"context"
	"maps"
	"sync"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/tailnet-operator/tailnet-operator/internal/gateway"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// allTables is the writer's only key.
var allTables = reconcile.Request{NamespacedName: client.ObjectKey{Name: "route-tables"}}

// changes is what has happened since the writer's last pass.
type changes struct {
	objects map[gateway.Key]bool
	// kinds is set if a CRD has appeared or gone, and routers if the Pods, table or echo of a group with routers has changed.
	kinds, routers bool
}

// inbox collects changes for the writer.
type inbox struct {
	mu     sync.Mutex
	unread changes
}

func (b *inbox) note(change func(*changes)) []reconcile.Request {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.unread.objects == nil {
		b.unread.objects = map[gateway.Key]bool{}
	}
	change(&b.unread)
	return []reconcile.Request{allTables}
}

func (b *inbox) take() (unread changes) {
	b.mu.Lock()
	defer b.mu.Unlock()
	unread, b.unread = b.unread, changes{}
	return unread
}

func (b *inbox) noteObject(key gateway.Key) { b.note(func(c *changes) { c.objects[key] = true }) }

func (b *inbox) noteKinds(context.Context) []reconcile.Request {
	return b.note(func(c *changes) { c.kinds = true })
}

// noteRouters returns a handler for a kind of which only some objects concern routers.
func (b *inbox) noteRouters(concerns func(client.Object) bool) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
		if !concerns(obj) {
			return nil
		}
		return b.note(func(c *changes) { c.routers = true })
	})
}

// noteObjects returns the handler for a kind that the translator reads.
func (b *inbox) noteObjects(in *input) handler.EventHandler {
	note := func(q queue, objects ...client.Object) {
		for _, obj := range objects {
			b.noteObject(in.keyOf(obj))
		}
		q.Add(allTables)
	}
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { note(q, e.Object) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { note(q, e.Object) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) {
			if e.ObjectOld.GetResourceVersion() != e.ObjectNew.GetResourceVersion() && (!in.generational || !sameRequest(e.ObjectOld, e.ObjectNew)) {
				note(q, e.ObjectOld, e.ObjectNew)
			}
		},
	}
}

// sameRequest reports whether two versions of an object are alike in what users write.
func sameRequest(a, b client.Object) bool {
	return a.GetUID() == b.GetUID() && a.GetGeneration() == b.GetGeneration() &&
		maps.Equal(a.GetLabels(), b.GetLabels()) && maps.Equal(a.GetAnnotations(), b.GetAnnotations())
}
