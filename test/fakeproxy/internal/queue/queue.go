// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package queue runs the work queues of the simulated controllers.
package queue

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/workqueue"
)

const workers = 4

// New returns a queue whose retries are quick enough for tests.
func New[K comparable]() workqueue.TypedRateLimitingInterface[K] {
	return workqueue.NewTypedRateLimitingQueue(
		workqueue.NewTypedItemExponentialFailureRateLimiter[K](10*time.Millisecond, time.Second))
}

// Run hands each queued key to handle, and retries failures, until ctx ends.
func Run[K comparable](
	ctx context.Context, q workqueue.TypedRateLimitingInterface[K], handle func(context.Context, K) error,
) {
	context.AfterFunc(ctx, q.ShutDown)
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for ctx.Err() == nil {
				key, closed := q.Get()
				if closed {
					return
				}
				if err := handle(ctx, key); err != nil {
					logr.FromContextOrDiscard(ctx).V(1).Info("Retrying", "key", key, "reason", err)
					q.AddRateLimited(key)
				} else {
					q.Forget(key)
				}
				q.Done(key)
			}
		})
	}
	running.Wait()
}
