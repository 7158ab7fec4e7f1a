// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package kube

import (
	"context"
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Bell is a source by which one controller queues work for another.
type Bell struct {
	mu    sync.Mutex
	queue workqueue.TypedRateLimitingInterface[reconcile.Request]
	early []reconcile.Request
}

// Start implements source.Source.
func (b *Bell) Start(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, request := range b.early {
		queue.Add(request)
	}
	b.queue, b.early = queue, nil
	return nil
}

// Ring queues a key.
func (b *Bell) Ring(key types.NamespacedName) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.queue == nil {
		b.early = append(b.early, reconcile.Request{NamespacedName: key})
		return
	}
	b.queue.Add(reconcile.Request{NamespacedName: key})
}

// Board is where the writer of a shared thing posts what it found out about each object that feeds it, so that only
// objects whose own facts changed are queued. It holds nothing that the writer's next pass would not work out again.
type Board[Facts any] struct {
	mu    sync.RWMutex
	posts map[string]map[types.NamespacedName]Facts
}

// Post replaces all that a writer has posted. It returns the objects whose facts are new, different or gone.
func (b *Board[Facts]) Post(writer string, posts map[types.NamespacedName]Facts) []types.NamespacedName {
	b.mu.Lock()
	defer b.mu.Unlock()
	var changed []types.NamespacedName
	before := b.posts[writer]
	for key, facts := range posts {
		if old, ok := before[key]; !ok || !reflect.DeepEqual(old, facts) {
			changed = append(changed, key)
		}
	}
	for key := range before {
		if _, ok := posts[key]; !ok {
			changed = append(changed, key)
		}
	}
	if b.posts == nil {
		b.posts = map[string]map[types.NamespacedName]Facts{}
	}
	if b.posts[writer] = posts; len(posts) == 0 {
		delete(b.posts, writer)
	}
	return changed
}

// Read returns what a writer has posted about an object.
func (b *Board[Facts]) Read(writer string, key types.NamespacedName) (Facts, bool) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	facts, ok := b.posts[writer][key]
	return facts, ok
}
