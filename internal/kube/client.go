// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package kube has general helpers for reading, patching and watching Kubernetes objects. It imports nothing else
// from this module.
package kube

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// Client reads from the manager's cache.
type Client struct {
	client.Client
	// Live reads from the API server, for decisions that must not be made twice.
	Live client.Reader

	// replaced holds the versions that this client has recently overwritten, and that the cache may still show. It may be nil.
	replaced *cache.Expiring
}

// NewClient returns the Client of a manager, which writes as the field manager fieldOwner.
func NewClient(mgr manager.Manager, fieldOwner string) Client {
	return Client{Client: client.WithFieldOwner(mgr.GetClient(), fieldOwner), Live: mgr.GetAPIReader(), replaced: cache.NewExpiring()}
}

// Pointer is a pointer to the Kubernetes object T.
type Pointer[T any] interface {
	*T
	client.Object
}

// Find returns an object, or nil if it does not exist.
func Find[T any, P Pointer[T]](ctx context.Context, from client.Reader, namespace, name string, opts ...client.GetOption) (P, error) {
	obj := P(new(T))
	key := client.ObjectKey{Namespace: namespace, Name: name}
	switch err := from.Get(ctx, key, obj, opts...); {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("read %T %q: %w", obj, key, err)
	}
	return obj, nil
}

// Services returns, by name, those of the named Services that exist. They must not be changed.
func Services(ctx context.Context, from client.Reader, namespace string, names []string) (map[string]*corev1.Service, error) {
	services := make(map[string]*corev1.Service, len(names))
	for _, name := range names {
		svc, err := Find[corev1.Service](ctx, from, namespace, name, client.UnsafeDisableDeepCopy)
		if err != nil {
			return nil, err
		}
		services[name] = svc
	}
	return services, nil
}

// Items lists objects of a kind that is not known until run time. It does not change kind.
func Items(ctx context.Context, from client.Reader, kind client.ObjectList, opts ...client.ListOption) ([]client.Object, error) {
	list := kind.DeepCopyObject().(client.ObjectList)
	if err := from.List(ctx, list, opts...); err != nil {
		return nil, fmt.Errorf("list %T: %w", list, err)
	}
	var items []client.Object
	err := apimeta.EachListItem(list, func(item runtime.Object) error {
		items = append(items, item.(client.Object))
		return nil
	})
	return items, err
}

// Exists asks the API server whether an object exists. It lists, since the operator may not get users' Services or Ingresses.
func (c Client) Exists(ctx context.Context, kind client.ObjectList, key client.ObjectKey) (bool, error) {
	found, err := Items(ctx, c.Live, kind, client.InNamespace(key.Namespace), client.MatchingFields{"metadata.name": key.Name})
	return len(found) > 0, err
}

// Remove deletes obj, but not a later object of the same name. An object that is gone or terminating counts as deleted.
func (c Client) Remove(ctx context.Context, obj client.Object) error {
	if !obj.GetDeletionTimestamp().IsZero() {
		return nil
	}
	err := c.Delete(ctx, obj, client.Preconditions{UID: new(obj.GetUID())})
	if err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return fmt.Errorf("delete %s: %w", c.Describe(obj), err)
}

// Describe names an object for a message, as in `Secret "tailscale/web-0"`.
func (c Client) Describe(obj client.Object) string {
	gvk, _ := c.GroupVersionKindFor(obj)
	if obj.GetNamespace() == "" {
		return fmt.Sprintf("%s %q", gvk.Kind, obj.GetName())
	}
	return fmt.Sprintf("%s %q", gvk.Kind, client.ObjectKeyFromObject(obj))
}

// Blank returns an empty object of the same kind as obj.
func Blank(obj client.Object) client.Object {
	empty := reflect.New(reflect.TypeOf(obj).Elem()).Interface().(client.Object)
	empty.GetObjectKind().SetGroupVersionKind(obj.GetObjectKind().GroupVersionKind()) // An unstructured object has no other type.
	return empty
}

// IsStale reports whether err only means that the caller acted on a stale read. That needs a retry, and no report to the user.
func IsStale(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
}

// HasReadyEndpoint reports whether a slice has an endpoint that takes traffic.
func HasReadyEndpoint(slice *discoveryv1.EndpointSlice) bool {
	return slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return ptr.Deref(e.Conditions.Ready, true) })
}

// IsUnknownKind reports whether the error of a list means that the kind's CRD is not installed.
func IsUnknownKind(err error) bool { return apimeta.IsNoMatchError(err) || apierrors.IsNotFound(err) }
