// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package kube

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// diff returns a patch of what change does to obj, or nil if it does nothing. The patch fails with a conflict if obj
// is out of date, so that an old view never overwrites a newer one.
func diff(obj client.Object, change func()) client.Patch {
	before := obj.DeepCopyObject().(client.Object)
	change()
	if equality.Semantic.DeepEqual(before, obj) {
		return nil
	}
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}

// Change writes what change does to obj, if anything, and no other field.
func (c Client) Change(ctx context.Context, obj client.Object, change func()) error {
	if patch := diff(obj, change); patch != nil {
		if err := c.Patch(ctx, obj, patch); err != nil {
			return fmt.Errorf("update %s: %w", c.Describe(obj), err)
		}
	}
	return nil
}

// UpdateStatus is Change for the status of obj. It does not fail if obj is gone.
func (c Client) UpdateStatus(ctx context.Context, obj client.Object, change func()) error {
	if patch := diff(obj, change); patch != nil {
		if err := c.Status().Patch(ctx, obj, patch); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("record the status of %s: %w", c.Describe(obj), err)
		}
	}
	return nil
}

// SetFinalizer adds or removes a finalizer, unless obj is already as wanted.
func (c Client) SetFinalizer(ctx context.Context, obj client.Object, finalizer string, wanted bool) error {
	switch {
	case controllerutil.ContainsFinalizer(obj, finalizer) == wanted:
		return nil
	case wanted:
		return c.Change(ctx, obj, func() { controllerutil.AddFinalizer(obj, finalizer) })
	}
	return client.IgnoreNotFound(c.Change(ctx, obj, func() { controllerutil.RemoveFinalizer(obj, finalizer) }))
}
