// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"reflect"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/internal/gateway"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
)

// board passes statuses from the writer to the reporters. After a restart it is empty until the writer's first pass.
type board struct {
	// triggers has one for each kind with a status.
	triggers map[gateway.Kind]*reconciler.Trigger

	mu sync.RWMutex
	// former has the last status of each object that no longer has one, until its reporter has seen that.
	current, former map[gateway.Key]*gateway.Status
}

func newBoard() *board {
	b := &board{
		triggers: map[gateway.Kind]*reconciler.Trigger{gateway.KindGateway: {}},
		current:  map[gateway.Key]*gateway.Status{}, former: map[gateway.Key]*gateway.Status{},
	}
	for kind := range shows {
		b.triggers[kind] = &reconciler.Trigger{}
	}
	return b
}

// post takes nil for an object that no longer has a status.
func (b *board) post(statuses map[gateway.Key]*gateway.Status) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for key, status := range statuses {
		switch before := b.current[key]; {
		case reflect.DeepEqual(before, status):
			continue
		case status == nil:
			b.former[key] = before
			delete(b.current, key)
		default:
			b.current[key] = status
			delete(b.former, key)
		}
		b.triggers[key.Kind].Enqueue(client.ObjectKey{Namespace: key.Namespace, Name: key.Name})
	}
}

func (b *board) read(key gateway.Key) (current, former *gateway.Status) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.current[key], b.former[key]
}

func (b *board) forget(key gateway.Key, former *gateway.Status) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.former[key] == former {
		delete(b.former, key)
	}
}
