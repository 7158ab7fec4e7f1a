// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package kube

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// Equal reports whether two objects mean the same.
func Equal(a, b client.Object) bool {
	// The second comparison suffices, but takes a Secret's data byte by byte.
	return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b)
}

// diff returns a patch of what change does to obj, or nil if it does nothing. The patch fails with a conflict if obj
// is out of date, so that a stale read never overwrites a newer write.
func diff(obj client.Object, change func()) client.Patch {
	before := obj.DeepCopyObject().(client.Object)
	change()
	if Equal(before, obj) {
		return nil
	}
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}

// cacheLag is longer than the cache is expected to trail behind a write.
const cacheLag = 10 * time.Second

// Overwrite calls write, which must fail with a conflict if obj is out of date, and otherwise update obj. If this client
// has already replaced that version, the conflict is certain, and is returned without a call to the API server.
func (c Client) Overwrite(obj client.Object, write func() error) error {
	if c.replaced == nil {
		return write()
	}
	version := func() string { return string(obj.GetUID()) + "/" + obj.GetResourceVersion() }
	before := version()
	if _, known := c.replaced.Get(before); known {
		return apierrors.NewConflict(schema.GroupResource{}, obj.GetName(), errors.New("the cache does not show our last write yet"))
	}
	err := write()
	if err == nil && version() != before {
		c.replaced.Set(before, nil, cacheLag)
	}
	return err
}

// Change writes what change does to obj, if anything, and no other field.
func (c Client) Change(ctx context.Context, obj client.Object, change func()) error {
	if patch := diff(obj, change); patch != nil {
		if err := c.Overwrite(obj, func() error { return c.Patch(ctx, obj, patch) }); err != nil {
			return fmt.Errorf("update %s: %w", c.Describe(obj), err)
		}
	}
	return nil
}

// Edit is Change for a client with no cache. If obj is out of date, it reads it again and calls change again. It does
// not fail if obj is gone.
func (c Client) Edit(ctx context.Context, obj client.Object, change func()) error {
	backoff := retry.DefaultRetry
	backoff.Steps = 20
	return client.IgnoreNotFound(retry.RetryOnConflict(backoff, func() error {
		err := c.Change(ctx, obj, change)
		if apierrors.IsConflict(err) {
			fresh := Blank(obj)
			if err := c.Live.Get(ctx, client.ObjectKeyFromObject(obj), fresh); err != nil {
				return err
			}
			reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(fresh).Elem())
		}
		return err
	}))
}

// UpdateStatus is Change for the status of obj. It does not fail if obj is gone.
func (c Client) UpdateStatus(ctx context.Context, obj client.Object, change func()) error {
	if patch := diff(obj, change); patch != nil {
		if err := c.Overwrite(obj, func() error { return c.Status().Patch(ctx, obj, patch) }); client.IgnoreNotFound(err) != nil {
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
