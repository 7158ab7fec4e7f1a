// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package kube

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/upstream"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// +kubebuilder:rbac:groups=apps,resources=deployments,resourceNames=operator,verbs=list;watch

const rivalRetry = 3 * time.Second

// rivalManager is a manager whose controllers share what is known about other operators.
type rivalManager struct {
	manager.Manager
	proxyNamespace string
	reviews        *reviews
	catchUp        catchUp
}

// WithRivals returns the manager to set controllers up with, so that they can use UnlessRival.
func WithRivals(mgr manager.Manager, proxyNamespace string) manager.Manager {
	return &rivalManager{Manager: mgr, proxyNamespace: proxyNamespace, reviews: newReviews(mgr.GetClient(), clock.RealClock{})}
}

// rival is Rival from the cache. The result must not be changed.
func (m *rivalManager) rival(ctx context.Context) (*appsv1.Deployment, error) {
	var deployments appsv1.DeploymentList
	if err := m.GetClient().List(ctx, &deployments, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("look for another operator: %w", err)
	}
	m.reviews.keepOnly(deployments.Items)
	return pickRival(deployments.Items, m.proxyNamespace, func(deployment *appsv1.Deployment) bool {
		return m.reviews.allows(ctx, accountOf(deployment))
	}), nil
}

// HeldBy returns a verdict if rival, which may be nil, keeps the operator from changing anything.
func HeldBy(rival *appsv1.Deployment) error {
	switch {
	case rival == nil:
		return nil
	case upstream.Runs(rival):
		return verdict.Stall(meta.ReasonRivalOperator,
			"Tailscale's own operator is running as Deployment %q, so tailnet-operator changes nothing; run `kubectl tailnet migrate` to take over",
			client.ObjectKeyFromObject(rival)).Retry(rivalRetry)
	case upstream.PhaseOf(rival) == upstream.Adopting:
		return verdict.Stall(meta.ReasonRivalOperator,
			"the migration from Deployment %q is not finished, so tailnet-operator changes nothing; if it was interrupted, run `kubectl tailnet migrate` again",
			client.ObjectKeyFromObject(rival)).Retry(rivalRetry)
	}
	return nil
}

// UnlessRival holds back a controller of a kind while Tailscale's own operator runs: both would act on the same
// annotations. It says so by an Event, because the two would also fight over status; with a nil kind it says nothing.
func UnlessRival(mgr manager.Manager, kind client.Object, events *Announcer, pass Pass) (Pass, error) {
	rivals, ok := mgr.(*rivalManager)
	if !ok {
		return nil, errors.New("watch for another operator: the manager does not come from kube.WithRivals")
	}
	if _, err := mgr.GetCache().GetInformer(context.Background(), &appsv1.Deployment{}); err != nil {
		return nil, fmt.Errorf("watch for another operator: %w", err)
	}
	c := NewClient(mgr)
	return func(ctx context.Context, request reconcile.Request) error {
		rival, err := rivals.rival(ctx)
		if err != nil {
			return err
		}
		held := HeldBy(rival)
		if held != nil {
			rivals.catchUp.due.Store(true)
		} else {
			held = rivals.catchUp.await(ctx, c, rivals.proxyNamespace)
		}
		switch {
		case kind == nil && held != nil:
			return held
		case kind == nil:
			return pass(ctx, request)
		}
		obj := blank(kind)
		exists := c.Get(ctx, request.NamespacedName, obj, client.UnsafeDisableDeepCopy) == nil
		if held == nil && exists && upstream.Holds(obj) {
			held = c.honourFinalizers(ctx, obj, rival)
		}
		if held == nil {
			events.census.retract(request.NamespacedName, meta.ReasonRivalOperator)
			return pass(ctx, request)
		}
		if v := verdict.Of(held); exists && v.Reason == meta.ReasonRivalOperator {
			events.Announce(ctx, obj, v, nil)
		}
		return held
	}, nil
}

// honourFinalizers deals with an object from the cache that has the rival's finalizers. While the rival is only stopped,
// the object's proxy can still be adopted. Once it is gone, nobody else would ever remove them.
func (c Client) honourFinalizers(ctx context.Context, obj client.Object, rival *appsv1.Deployment) error {
	switch {
	case rival != nil:
		return verdict.Stall(meta.ReasonRivalOperator, "it still belongs to Tailscale's own operator, Deployment %q; "+
			"run `kubectl tailnet migrate` to take over its devices", client.ObjectKeyFromObject(rival)).Retry(rivalRetry)
	case obj.GetDeletionTimestamp().IsZero():
		return nil
	}
	obj = obj.DeepCopyObject().(client.Object)
	return client.IgnoreNotFound(c.Change(ctx, obj, func() { upstream.Release(obj) }))
}
