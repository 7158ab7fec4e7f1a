// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package children finds, in the manager's cache, the objects that the operator generated for an owner. They are in the
// proxies' namespace and their owner usually is not, so labels take the place of owner references.
package children

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

const (
	ownerIndex       = "owner"
	egressOwnerIndex = "egressOwner"
)

// Index looks up generated objects by their owner.
type Index struct {
	cache     client.Reader
	namespace string
}

// NewIndex indexes the objects of some kinds in the proxies' namespace. Call it once, before the manager starts.
func NewIndex(mgr manager.Manager, namespace string, kinds ...client.Object) (Index, error) {
	x := Index{cache: mgr.GetClient(), namespace: namespace}
	errs := []error{kube.Index(mgr, &corev1.Service{}, egressOwnerIndex, x.egressOwnerKeys)}
	for _, kind := range kinds {
		errs = append(errs, kube.Index(mgr, kind, ownerIndex, x.ownerKeys))
	}
	return x, errors.Join(errs...)
}

func (x Index) ownerKeys(obj client.Object) []string {
	if owner, ok := x.OwnerOf(obj); ok {
		return []string{owner.String()}
	}
	return nil
}

func (x Index) egressOwnerKeys(svc *corev1.Service) []string {
	if owner, generated := workload.OwnerOf(svc); generated && svc.Namespace == x.namespace && svc.Labels[workload.LabelServiceType] != "" {
		return []string{owner.String()}
	}
	return nil
}

// OwnerOf returns the owner of the workload that obj is part of. An object that exists only for the traffic on a
// ProxyGroup, such as a certificate, is part of none.
func (x Index) OwnerOf(obj client.Object) (workload.Owner, bool) {
	owner, generated := workload.OwnerOf(obj)
	_, forTraffic := obj.GetLabels()[workload.LabelProxyGroup]
	return owner, generated && !forTraffic && obj.GetNamespace() == x.namespace
}

// Children returns the objects of one kind in an owner's workload.
func (x Index) Children(ctx context.Context, owner workload.Owner, kind client.ObjectList) ([]client.Object, error) {
	return kube.Items(ctx, x.cache, kind, client.InNamespace(x.namespace), client.MatchingFields{ownerIndex: owner.String()})
}

// Pods returns an owner's Pods, oldest first.
func (x Index) Pods(ctx context.Context, owner workload.Owner) ([]*corev1.Pod, error) {
	var list corev1.PodList
	if err := x.cache.List(ctx, &list, client.InNamespace(x.namespace), client.MatchingFields{ownerIndex: owner.String()}); err != nil {
		return nil, fmt.Errorf("list Pods: %w", err)
	}
	return kube.OldestFirst(list.Items), nil
}

// ClusterIPService returns the Service through which an egress group carries a user's Service, or nil. The caller must
// not change it. It is found by its labels, because an adopted Service keeps its name.
func (x Index) ClusterIPService(ctx context.Context, owner workload.Owner) (*corev1.Service, error) {
	var services corev1.ServiceList
	err := x.cache.List(ctx, &services, client.MatchingFields{egressOwnerIndex: owner.String()}, client.UnsafeDisableDeepCopy)
	if err != nil || len(services.Items) == 0 {
		return nil, err
	}
	return kube.OldestFirst(services.Items)[0], nil
}

// EnqueueOwner returns a handler that queues the owner of any generated object, if the owner is of ownerType.
func (x Index) EnqueueOwner(ownerType workload.OwnerType) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
		if owner, ok := workload.OwnerOf(obj); ok && owner.Type == ownerType && obj.GetNamespace() == x.namespace {
			return []reconcile.Request{{NamespacedName: owner.NamespacedName}}
		}
		return nil
	})
}
