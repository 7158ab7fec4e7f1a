// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package kube

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Ref names an object that another depends on.
type Ref string

// RefTo returns the Ref of the object of type T with a name.
func RefTo[T any, P Pointer[T]](namespace, name string) Ref {
	return ref(reflect.TypeFor[P](), namespace, name)
}

// RefOf returns the Ref of an object.
func RefOf(obj client.Object) Ref { return ref(reflect.TypeOf(obj), obj.GetNamespace(), obj.GetName()) }

func ref(pointer reflect.Type, namespace, name string) Ref {
	return Ref(pointer.Elem().Name() + "/" + namespace + "/" + name)
}

// Index lets the cache list the objects of a kind by keys. Empty keys are left out.
func Index[T client.Object](mgr manager.Manager, kind T, index string, keys func(T) []string) error {
	err := mgr.GetFieldIndexer().IndexField(context.Background(), kind, index, func(obj client.Object) []string {
		return slices.DeleteFunc(keys(obj.(T)), func(key string) bool { return key == "" })
	})
	if err != nil {
		return fmt.Errorf("index %T by %s: %w", kind, index, err)
	}
	return nil
}

// Dependents finds the objects of one kind that depend on another object.
type Dependents struct {
	reader client.Reader
	kind   client.ObjectList
	index  string
}

// IndexDependents indexes the objects of a kind by what they need. The index's name must be unique for the kind.
func IndexDependents[T any, P Pointer[T]](
	mgr manager.Manager, kind client.ObjectList, index string, needs func(P) []Ref,
) (Dependents, error) {
	return Dependents{reader: mgr.GetClient(), kind: kind, index: index}, Index(mgr, P(new(T)), index, func(obj P) []string {
		var keys []string
		for _, need := range needs(obj) {
			keys = append(keys, string(need))
		}
		return keys
	})
}

// On selects the dependents of need in a cached list.
func (d Dependents) On(need Ref) client.ListOption {
	return client.MatchingFields{d.index: string(need)}
}

// RequestsOn returns a request for each dependent of need.
func (d Dependents) RequestsOn(ctx context.Context, need Ref) []reconcile.Request {
	dependents, err := Items(ctx, d.reader, d.kind, d.On(need), client.UnsafeDisableDeepCopy)
	if err != nil {
		log.FromContext(ctx).Error(err, "Could not find dependents", "of", need)
	}
	requests := make([]reconcile.Request, len(dependents))
	for i, dependent := range dependents {
		requests[i].NamespacedName = client.ObjectKeyFromObject(dependent)
	}
	return requests
}

// Enqueue returns a handler that queues the dependents of each object that changes.
func (d Dependents) Enqueue() handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
		return d.RequestsOn(ctx, RefOf(obj))
	})
}

// Concerning passes the events of objects that match, including the update by which one stops matching.
func Concerning[P client.Object](matches func(P) bool) predicate.Predicate {
	filter := predicate.NewPredicateFuncs(func(obj client.Object) bool { return matches(obj.(P)) })
	filter.UpdateFunc = func(e event.UpdateEvent) bool { return matches(e.ObjectOld.(P)) || matches(e.ObjectNew.(P)) }
	return filter
}

// SpecOrFinalizersChanged passes every event but an update of the status, labels or annotations.
var SpecOrFinalizersChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	return e.ObjectOld.GetUID() != e.ObjectNew.GetUID() || e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration() ||
		!slices.Equal(e.ObjectOld.GetFinalizers(), e.ObjectNew.GetFinalizers())
}}
