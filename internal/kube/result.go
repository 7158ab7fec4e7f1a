// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package kube

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// staleRetry gives the cache time to catch up with a write that we had not seen.
const staleRetry = 50 * time.Millisecond

// ControllerOptions returns the options of a controller. The backoff is capped low, so that work resumes within
// seconds of a fault's end; the admin API has its own rate limit.
func ControllerOptions() controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: 16,
		// A standby keeps its caches filled, and so takes over at once.
		EnableWarmup:          new(true),
		ReconciliationTimeout: 2 * time.Minute,
		RateLimiter:           workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, 5*time.Second),
	}
}

// IsStale reports whether err only means that we acted on an old view. That is not worth telling the user.
func IsStale(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
}

// Result tells the controller's queue what to do after a pass that ended in err, which may be nil or a verdict.
func Result(err error) (reconcile.Result, error) {
	if err == nil {
		return reconcile.Result{}, nil
	}
	if IsStale(err) {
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
