// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package pause

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/kinds"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

const catchUpRetry = 200 * time.Millisecond

// catchUp keeps the operator paused after a migration until its cache shows everything that was adopted. Each kind has its
// own watch, so the end of the migration can arrive before the adopted objects do. A group would then withdraw the
// Tailscale Services that seem to have no object.
type catchUp struct {
	// due is set while the operator is paused, and until the cache has caught up.
	due atomic.Bool
	mu  sync.Mutex
}

// await returns a verdict while the cache is behind.
func (u *catchUp) await(ctx context.Context, c kube.Client, proxyNamespace string) error {
	if !u.due.Load() {
		return nil
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.due.Load() {
		return nil
	}
	generated := []client.ListOption{client.InNamespace(proxyNamespace), client.MatchingLabels{workload.LabelManagedBy: workload.ManagedBy}}
	adopted := map[client.ObjectList][]client.ListOption{
		&appsv1.StatefulSetList{}: generated, &corev1.PodList{}: generated, &corev1.SecretList{}: generated,
		&corev1.ConfigMapList{}: generated, &corev1.ServiceList{}: generated, &discoveryv1.EndpointSliceList{}: generated,
	}
	for _, kind := range kinds.OnTailnet() {
		adopted[kind.NewList()] = nil
	}
	for kind, opts := range adopted {
		if err := showsAll(ctx, c, kind, opts); err != nil {
			return err
		}
	}
	u.due.Store(false)
	return nil
}

// showsAll returns a verdict unless the cache is at least as new as the API server's objects of a kind are now.
func showsAll(ctx context.Context, c kube.Client, kind client.ObjectList, opts []client.ListOption) error {
	current, err := kube.Items(ctx, c.Live, kind, opts...)
	for _, obj := range current {
		cached := kube.Blank(obj)
		if err := c.Get(ctx, client.ObjectKeyFromObject(obj), cached, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
			return err
		}
		// An object that is not cached has no version to compare.
		if order, err := resourceversion.CompareResourceVersion(cached.GetResourceVersion(), obj.GetResourceVersion()); err != nil || order < 0 {
			return verdict.Wait(meta.ReasonConfigPending, "waiting for the cache to show %s", c.Describe(obj)).Retry(catchUpRetry)
		}
	}
	return err
}
