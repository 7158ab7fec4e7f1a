// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package garbage simulates Kubernetes' garbage collector: background, foreground and orphaning deletion.
package garbage

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/test/fakeproxy/internal/queue"
)

const byOwner = "owner"

type object = metav1.PartialObjectMetadata

// key names an object of a watched kind.
type key struct {
	Kind schema.GroupKind
	cache.ObjectName
}

// Collector deletes objects whose owners are gone.
type Collector struct {
	api   metadata.Interface
	kinds map[schema.GroupKind]watchedKind
	queue workqueue.TypedRateLimitingInterface[key]
}

// New registers a Collector with informers that have not started yet.
func New(
	api metadata.Interface, server discovery.DiscoveryInterface, factory metadatainformer.SharedInformerFactory,
) (*Collector, error) {
	kinds, err := watchKinds(server, factory)
	if err != nil {
		return nil, err
	}
	c := &Collector{api: api, kinds: kinds, queue: queue.New[key]()}
	for kind, watched := range kinds {
		indexErr := watched.informer.AddIndexers(cache.Indexers{byOwner: ownerUIDs})
		_, handlerErr := watched.informer.AddEventHandler(c.handler(kind))
		if err := errors.Join(indexErr, handlerErr); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// Run works until ctx ends.
func (c *Collector) Run(ctx context.Context) {
	queue.Run(ctx, c.queue, func(ctx context.Context, k key) error { return client.IgnoreNotFound(c.sync(ctx, k)) })
}

func ownerUIDs(obj any) ([]string, error) {
	refs := obj.(*object).OwnerReferences
	uids := make([]string, len(refs))
	for i, ref := range refs {
		uids[i] = string(ref.UID)
	}
	return uids, nil
}

func (c *Collector) handler(kind schema.GroupKind) cache.ResourceEventHandler {
	changed := func(obj *object) {
		if len(obj.OwnerReferences) > 0 || obj.DeletionTimestamp != nil {
			c.queue.Add(key{kind, cache.MetaObjectToName(obj)})
		}
		if awaitsDependents(obj) {
			c.enqueueDependents(obj)
		}
	}
	return cache.ResourceEventHandlerFuncs{
		AddFunc: func(obj any) { changed(obj.(*object)) },
		UpdateFunc: func(old, obj any) {
			changed(obj.(*object))
			c.enqueueWaitingOwners(old.(*object))
		},
		DeleteFunc: func(obj any) {
			if tombstone, ok := obj.(cache.DeletedFinalStateUnknown); ok {
				obj = tombstone.Obj
			}
			c.enqueueDependents(obj.(*object))
			c.enqueueWaitingOwners(obj.(*object))
		},
	}
}

func (c *Collector) enqueueDependents(owner *object) {
	for dependent := range c.dependents(owner) {
		c.queue.Add(dependent)
	}
}

func (c *Collector) enqueueWaitingOwners(obj *object) {
	for _, ref := range obj.OwnerReferences {
		if k, ok := c.ownerKey(obj, ref); ok {
			if owner := c.cached(k); owner != nil && owner.DeletionTimestamp != nil {
				c.queue.Add(k)
			}
		}
	}
}

func (c *Collector) sync(ctx context.Context, k key) error {
	switch obj := c.cached(k); {
	case obj == nil:
		return nil
	case obj.DeletionTimestamp == nil:
		return c.collect(ctx, k, obj)
	case slices.Contains(obj.Finalizers, metav1.FinalizerOrphanDependents):
		for name, dependent := range c.dependents(obj) {
			if err := c.disown(ctx, name, dependent, obj.UID); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
		return c.removeFinalizer(ctx, k, obj, metav1.FinalizerOrphanDependents)
	case awaitsDependents(obj) && !c.blocked(obj):
		return c.removeFinalizer(ctx, k, obj, metav1.FinalizerDeleteDependents)
	}
	return nil
}

// collect deletes an object that has lost all its owners, and otherwise removes its references to the lost owners.
func (c *Collector) collect(ctx context.Context, k key, obj *object) error {
	var lost []types.UID
	policy := metav1.DeletePropagationBackground
	for _, ref := range obj.OwnerReferences {
		ownerKey, ok := c.ownerKey(obj, ref)
		if !ok {
			continue
		}
		owner, err := c.lookUp(ctx, ownerKey, ref.UID)
		if err != nil {
			return err
		}
		if owner == nil || awaitsDependents(owner) {
			lost = append(lost, ref.UID)
		}
		if owner != nil && awaitsDependents(owner) && len(c.dependents(obj)) > 0 {
			policy = metav1.DeletePropagationForeground
		}
	}
	if len(lost) == 0 {
		return nil
	}
	if len(lost) < len(obj.OwnerReferences) {
		return c.disown(ctx, k, obj, lost...)
	}
	return c.resource(k).Delete(ctx, k.Name, metav1.DeleteOptions{
		PropagationPolicy: &policy,
		Preconditions:     &metav1.Preconditions{UID: &obj.UID, ResourceVersion: &obj.ResourceVersion},
	})
}

// lookUp returns nil only once the API server confirms that the owner is gone: the cache may not have seen a new owner yet.
func (c *Collector) lookUp(ctx context.Context, k key, uid types.UID) (*object, error) {
	if obj := c.cached(k); obj != nil && obj.UID == uid {
		return obj, nil
	}
	obj, err := c.resource(k).Get(ctx, k.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && obj.UID != uid {
		return nil, nil
	}
	return obj, err
}

// ownerKey reports false for a reference that cannot be followed, so the object that has it is not deleted.
func (c *Collector) ownerKey(obj *object, ref metav1.OwnerReference) (key, bool) {
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
	watched, ok := c.kinds[kind]
	if !watched.namespaced {
		return key{kind, cache.NewObjectName("", ref.Name)}, ok
	}
	return key{kind, cache.NewObjectName(obj.Namespace, ref.Name)}, obj.Namespace != ""
}

func (c *Collector) dependents(owner *object) map[key]*object {
	found := map[key]*object{}
	for kind, watched := range c.kinds {
		objects, _ := watched.informer.GetIndexer().ByIndex(byOwner, string(owner.UID)) // New added the index
		for _, obj := range objects {
			found[key{kind, cache.MetaObjectToName(obj.(*object))}] = obj.(*object)
		}
	}
	return found
}

func (c *Collector) blocked(owner *object) bool {
	for _, dependent := range c.dependents(owner) {
		for _, ref := range dependent.OwnerReferences {
			if ref.UID == owner.UID && ref.BlockOwnerDeletion != nil && *ref.BlockOwnerDeletion {
				return true
			}
		}
	}
	return false
}

func awaitsDependents(obj *object) bool {
	return obj.DeletionTimestamp != nil && slices.Contains(obj.Finalizers, metav1.FinalizerDeleteDependents)
}

func (c *Collector) cached(k key) *object {
	obj, exists, _ := c.kinds[k.Kind].informer.GetStore().GetByKey(k.String()) // never fails
	if !exists {
		return nil
	}
	return obj.(*object)
}

func (c *Collector) resource(k key) metadata.ResourceInterface {
	return c.api.Resource(c.kinds[k.Kind].resource).Namespace(k.Namespace)
}

func (c *Collector) disown(ctx context.Context, k key, obj *object, owners ...types.UID) error {
	kept := slices.DeleteFunc(slices.Clone(obj.OwnerReferences), func(ref metav1.OwnerReference) bool {
		return slices.Contains(owners, ref.UID)
	})
	return c.setMetadata(ctx, k, obj, "ownerReferences", kept)
}

func (c *Collector) removeFinalizer(ctx context.Context, k key, obj *object, finalizer string) error {
	kept := slices.DeleteFunc(slices.Clone(obj.Finalizers), func(f string) bool { return f == finalizer })
	return c.setMetadata(ctx, k, obj, "finalizers", kept)
}

func (c *Collector) setMetadata(ctx context.Context, k key, obj *object, field string, value any) error {
	patch, err := json.Marshal(map[string]map[string]any{
		"metadata": {"resourceVersion": obj.ResourceVersion, field: value},
	})
	if err != nil {
		return err
	}
	_, err = c.resource(k).Patch(ctx, k.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}
