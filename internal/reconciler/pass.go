// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package reconciler has what every controller is built from: the wrapper around a pass, Events, timers, and the
// means by which one controller hands results to another.
package reconciler

import (
	"context"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// staleRetry gives the cache time to catch up with a write that we had not seen.
const staleRetry = 50 * time.Millisecond

// Options returns the options of a controller. The backoff is capped low, so that work resumes within
// seconds of a fault's end; the admin API has its own rate limit.
func Options() controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: 16,
		// A standby keeps its caches filled, and so takes over at once.
		EnableWarmup:          new(true),
		ReconciliationTimeout: 2 * time.Minute,
		RateLimiter:           workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, 5*time.Second),
	}
}

// Result tells the controller's queue what to do after a pass that ended in err, which may be nil or a verdict.
func Result(err error) (reconcile.Result, error) {
	if err == nil {
		return reconcile.Result{}, nil
	}
	if kube.IsStale(err) {
		return reconcile.Result{RequeueAfter: staleRetry}, nil
	}
	if v := verdict.Of(err); v.State != verdict.Failing || v.RetryAfter > 0 {
		return reconcile.Result{RequeueAfter: v.RetryAfter}, nil
	}
	return reconcile.Result{}, err
}

// Pass is one pass of a controller over one key. It ends in nil, a verdict or a fault.
type Pass func(context.Context, reconcile.Request) error

// Reconcile implements reconcile.Reconciler.
func (p Pass) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	return Result(p(ctx, request))
}
