// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package optionalcrd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/tailnet-operator/tailnet-operator/internal/kube"
)

// subscriber is a source that its controller has started.
type subscriber struct {
	informerStarted func(cache.Informer)
	stateChanged    func()
}

// Objects returns a source of the events of the kind's objects. It has none while the CRD is absent.
func (c *CRD) Objects(h handler.EventHandler) source.Source { return &crdSource{crd: c, objects: h} }

// OnChange returns a source that queues the result of affected whenever State changes.
func (c *CRD) OnChange(affected func(context.Context) []reconcile.Request) source.Source {
	return &crdSource{crd: c, affected: affected}
}

// crdSource has either objects or affected.
type crdSource struct {
	crd      *CRD
	objects  handler.EventHandler
	affected func(context.Context) []reconcile.Request
}

func (s *crdSource) String() string { return "optional CRD " + s.crd.name }

// Start implements source.Source.
func (s *crdSource) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	sub := subscriber{informerStarted: func(cache.Informer) {}, stateChanged: func() {}}
	if s.objects != nil {
		sub.informerStarted = func(informer cache.Informer) {
			if err := (&source.Informer{Informer: informer, Handler: s.objects}).Start(ctx, queue); err != nil {
				s.crd.log.Error(err, "Cannot receive the events of a CRD's objects")
			}
		}
	}
	if s.affected != nil {
		sub.stateChanged = func() {
			for _, request := range s.affected(ctx) {
				queue.Add(request)
			}
		}
	}

	s.crd.mu.Lock()
	defer s.crd.mu.Unlock()
	s.crd.subscribers = append(s.crd.subscribers, sub)
	if s.crd.informer != nil {
		sub.informerStarted(s.crd.informer)
	}
	return nil
}

// WaitForSync implements source.SyncingSource. It keeps the controller from taking an unknown state for Absent.
func (s *crdSource) WaitForSync(ctx context.Context) error {
	select {
	case <-s.crd.known:
		return nil
	case <-ctx.Done():
		if errors.Is(ctx.Err(), context.Canceled) {
			return nil // The manager is stopping.
		}
		return fmt.Errorf("look for CRD %s: %w", s.crd.name, ctx.Err())
	}
}

// EnqueueAll returns a function for OnChange that names every cached object of a kind that matches opts.
func EnqueueAll(from client.Reader, kind client.ObjectList, opts ...client.ListOption) func(context.Context) []reconcile.Request {
	opts = append(slices.Clip(opts), client.UnsafeDisableDeepCopy)
	return func(ctx context.Context) []reconcile.Request {
		// This fails only while the controller is starting its own watch of the kind, which queues every object anyway.
		objects, _ := kube.Items(ctx, from, kind, opts...)
		requests := make([]reconcile.Request, len(objects))
		for i, obj := range objects {
			requests[i].NamespacedName = client.ObjectKeyFromObject(obj)
		}
		return requests
	}
}
