// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package feed

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

const (
	// echoGap lets the changes of a burst share a report.
	echoGap = 250 * time.Millisecond
	// echoRenewal repeats a report that has not changed, in case its ConfigMap was deleted.
	echoRenewal = 30 * time.Second
	echoRetry   = time.Second
)

// watch follows each part by its name, which is all that RBAC can limit a watch to.
func (f *Feed) watch(ctx context.Context, running *sync.WaitGroup) {
	for i := range routetable.Parts {
		name := routetable.PartName(f.Fleet, i)
		source := cache.NewListWatchFromClient(f.api, "secrets", f.Namespace, fields.OneTermEqualSelector("metadata.name", name))
		reflector := cache.NewReflectorWithOptions(source, &corev1.Secret{}, partStore{f, i}, cache.ReflectorOptions{
			Name: name,
			// The default backs off to a minute, for which routes would stay stale after an outage.
			Backoff: &wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 1, Steps: 5, Cap: 4 * time.Second},
		})
		running.Go(func() { reflector.RunWithContext(ctx) })
	}
}

// partStore is the cache.ReflectorStore of one part.
type partStore struct {
	feed  *Feed
	index int
}

func (s partStore) Add(obj any) error {
	next, err := unpack(obj.(*corev1.Secret).Data)
	if err != nil {
		s.feed.Log.Error("Cannot read a part of the table", "part", s.index, "error", err)
		return s.Replace(nil, "")
	}
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	s.feed.latest[s.index] = next
	signal(s.feed.changed)
	return nil
}

func (s partStore) Update(obj any) error { return s.Add(obj) }

// Delete changes nothing. The operator empties a part that it no longer needs, and writes a deleted one again.
func (partStore) Delete(any) error { return nil }

func (s partStore) Replace(objects []any, _ string) error {
	if len(objects) > 0 {
		return s.Add(objects[0])
	}
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	if s.feed.latest[s.index] == nil {
		s.feed.latest[s.index] = &part{}
		signal(s.feed.changed)
	}
	return nil
}

func (partStore) Resync() error { return nil }

// report keeps the router's echo in the fleet's ConfigMap.
func (f *Feed) report(ctx context.Context) {
	var renewal <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-f.unreported:
		case <-renewal:
		}
		renewal = time.After(echoRenewal)
		if err := f.writeEcho(ctx); err != nil && ctx.Err() == nil {
			f.Log.Error("Cannot report the table that is served", "error", err)
			renewal = time.After(echoRetry)
		}
		select {
		case <-ctx.Done():
		case <-time.After(echoGap):
		}
	}
}

func (f *Feed) writeEcho(ctx context.Context) error {
	f.mu.Lock()
	echo, _ := json.Marshal(f.echo) // It has only strings.
	f.mu.Unlock()
	patch, _ := json.Marshal(map[string]map[string]string{"data": {f.PodName: string(echo)}})
	return f.api.Patch(types.MergePatchType).Namespace(f.Namespace).Resource("configmaps").Name(routetable.EchoName(f.Fleet)).
		Body(patch).Timeout(10 * time.Second).Do(ctx).Error()
}
