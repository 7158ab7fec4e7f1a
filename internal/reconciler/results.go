// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package reconciler

import (
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// ResultStore is where the writer of a shared thing posts what it found out about each object that feeds it, so that only
// objects whose own facts changed are queued. It holds nothing that the writer's next pass would not work out again.
type ResultStore[Facts any] struct {
	mu    sync.RWMutex
	posts map[string]map[types.NamespacedName]Facts
}

// Post replaces all that a writer has posted. It returns the objects whose facts are new, different or gone.
func (b *ResultStore[Facts]) Post(writer string, posts map[types.NamespacedName]Facts) []types.NamespacedName {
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
	b.posts[writer] = posts
	if len(posts) == 0 {
		delete(b.posts, writer)
	}
	return changed
}

// Read returns what a writer has posted about an object.
func (b *ResultStore[Facts]) Read(writer string, key types.NamespacedName) (Facts, bool) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	facts, ok := b.posts[writer][key]
	return facts, ok
}
