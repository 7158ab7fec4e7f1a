// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package statefulset simulates Kubernetes' StatefulSet controller, without volume claims or revision history.
package statefulset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	appslisters "k8s.io/client-go/listers/apps/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/test/fakeproxy/internal/queue"
)

const bySet = "statefulset"

var kind = appsv1.SchemeGroupVersion.WithKind("StatefulSet")

// Controller keeps each StatefulSet's Pods and status in line with its spec.
type Controller struct {
	api      kubernetes.Interface
	sets     appslisters.StatefulSetLister
	accounts corelisters.ServiceAccountLister
	pods     cache.Indexer
	queue    workqueue.TypedRateLimitingInterface[cache.ObjectName]
}

// New registers a Controller with informers that have not started yet.
func New(api kubernetes.Interface, factory informers.SharedInformerFactory) (*Controller, error) {
	sets, pods := factory.Apps().V1().StatefulSets(), factory.Core().V1().Pods().Informer()
	c := &Controller{
		api:      api,
		sets:     sets.Lister(),
		accounts: factory.Core().V1().ServiceAccounts().Lister(),
		pods:     pods.GetIndexer(),
		queue:    queue.New[cache.ObjectName](),
	}
	indexErr := pods.AddIndexers(cache.Indexers{bySet: func(obj any) ([]string, error) {
		set, _ := splitName(obj.(*corev1.Pod).Name)
		return []string{set}, nil
	}})
	_, setsErr := sets.Informer().AddEventHandler(c.enqueue(func(name string) string { return name }))
	_, podsErr := pods.AddEventHandler(c.enqueue(func(name string) string {
		set, _ := splitName(name)
		return set
	}))
	return c, errors.Join(indexErr, setsErr, podsErr)
}

// Run works until ctx ends.
func (c *Controller) Run(ctx context.Context) { queue.Run(ctx, c.queue, c.sync) }

func (c *Controller) enqueue(setOf func(name string) string) cache.ResourceEventHandler {
	add := func(obj any) {
		if key, err := cache.DeletionHandlingObjectToName(obj); err == nil {
			c.queue.Add(cache.NewObjectName(key.Namespace, setOf(key.Name)))
		}
	}
	return cache.ResourceEventHandlerFuncs{AddFunc: add, UpdateFunc: func(_, obj any) { add(obj) }, DeleteFunc: add}
}

func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	set, err := c.sets.StatefulSets(key.Namespace).Get(key.Name)
	if err != nil || set.DeletionTimestamp != nil {
		return client.IgnoreNotFound(err)
	}
	revision, err := revisionOf(set)
	if err != nil {
		return err
	}
	pods, err := c.claimPods(ctx, set)
	if err != nil {
		return err
	}
	return errors.Join(
		c.scale(ctx, set, revision, pods),
		c.roll(ctx, set, revision, pods),
		c.report(ctx, set, revision, pods))
}

// claimPods returns the set's Pods by ordinal, and adopts those that a deletion orphaned.
func (c *Controller) claimPods(ctx context.Context, set *appsv1.StatefulSet) (map[int32]*corev1.Pod, error) {
	selector, err := metav1.LabelSelectorAsSelector(set.Spec.Selector)
	if err != nil {
		return nil, err
	}
	candidates, err := c.pods.ByIndex(bySet, set.Name)
	if err != nil {
		return nil, err
	}
	pods := map[int32]*corev1.Pod{}
	for _, obj := range candidates {
		pod := obj.(*corev1.Pod)
		if metav1.GetControllerOf(pod) == nil && selector.Matches(labels.Set(pod.Labels)) {
			if pod, err = c.adopt(ctx, set, pod); err != nil {
				return nil, err
			}
		}
		if metav1.IsControlledBy(pod, set) {
			_, ordinal := splitName(pod.Name)
			pods[ordinal] = pod
		}
	}
	return pods, nil
}

func (c *Controller) adopt(ctx context.Context, set *appsv1.StatefulSet, pod *corev1.Pod) (*corev1.Pod, error) {
	// The cache may still show the StatefulSet that has just orphaned the Pod.
	live, err := c.api.AppsV1().StatefulSets(set.Namespace).Get(ctx, set.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	if live.UID != set.UID || live.DeletionTimestamp != nil {
		return nil, fmt.Errorf("StatefulSet %s is being deleted", set.Name)
	}
	pod = pod.DeepCopy()
	pod.OwnerReferences = append(pod.OwnerReferences, *metav1.NewControllerRef(set, kind))
	return c.api.CoreV1().Pods(pod.Namespace).Update(ctx, pod, metav1.UpdateOptions{})
}

func (c *Controller) scale(
	ctx context.Context, set *appsv1.StatefulSet, revision string, pods map[int32]*corev1.Pod,
) error {
	ordered := set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	for ordinal := range *set.Spec.Replicas {
		if pods[ordinal] == nil {
			if err := c.createPod(ctx, set, revision, ordinal); err != nil {
				return err
			}
		}
		if ordered && !healthy(pods[ordinal]) {
			return nil
		}
	}
	for ordinal, pod := range pods {
		if ordinal >= *set.Spec.Replicas && (!ordered || pods[ordinal+1] == nil) {
			if err := c.deletePod(ctx, pod); err != nil {
				return err
			}
		}
	}
	return nil
}

// roll replaces outdated Pods from the highest ordinal down, and waits for each new Pod to be Ready before the next.
func (c *Controller) roll(
	ctx context.Context, set *appsv1.StatefulSet, revision string, pods map[int32]*corev1.Pod,
) error {
	strategy := set.Spec.UpdateStrategy
	if strategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		return nil
	}
	for ordinal := *set.Spec.Replicas - 1; ordinal >= 0; ordinal-- {
		pod := pods[ordinal]
		if pod != nil && pod.Labels[appsv1.StatefulSetRevisionLabel] != revision {
			return c.deletePod(ctx, pod)
		}
		if !healthy(pod) {
			return nil
		}
	}
	return nil
}

func (c *Controller) createPod(ctx context.Context, set *appsv1.StatefulSet, revision string, ordinal int32) error {
	template := set.Spec.Template.DeepCopy()
	// envtest turns off the admission plugin that makes this check.
	if account := template.Spec.ServiceAccountName; account != "" {
		if _, err := c.accounts.ServiceAccounts(set.Namespace).Get(account); err != nil {
			return err
		}
	}
	name := fmt.Sprintf("%s-%d", set.Name, ordinal)
	template.Spec.Hostname, template.Spec.Subdomain = name, set.Spec.ServiceName
	_, err := c.api.CoreV1().Pods(set.Namespace).Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: name,
			Labels: labels.Merge(template.Labels, labels.Set{
				appsv1.StatefulSetRevisionLabel: revision,
				appsv1.StatefulSetPodNameLabel:  name,
				appsv1.PodIndexLabel:            strconv.Itoa(int(ordinal)),
			}),
			Annotations:     template.Annotations,
			Finalizers:      template.Finalizers,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(set, kind)},
		},
		Spec: template.Spec,
	}, metav1.CreateOptions{})
	return client.IgnoreAlreadyExists(err)
}

func (c *Controller) deletePod(ctx context.Context, pod *corev1.Pod) error {
	if pod.DeletionTimestamp != nil {
		return nil
	}
	return client.IgnoreNotFound(
		c.api.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewPreconditionDeleteOptions(string(pod.UID))))
}

func (c *Controller) report(
	ctx context.Context, set *appsv1.StatefulSet, revision string, pods map[int32]*corev1.Pod,
) error {
	status := appsv1.StatefulSetStatus{
		ObservedGeneration: set.Generation,
		Replicas:           int32(len(pods)),
		CurrentRevision:    set.Status.CurrentRevision,
		UpdateRevision:     revision,
	}
	byRevision := map[string]int32{}
	for _, pod := range pods {
		if ready(pod) {
			status.ReadyReplicas++
		}
		if pod.DeletionTimestamp == nil {
			byRevision[pod.Labels[appsv1.StatefulSetRevisionLabel]]++
		}
	}
	wanted := *set.Spec.Replicas
	if status.CurrentRevision == "" || byRevision[revision] == wanted && status.ReadyReplicas == wanted {
		status.CurrentRevision = revision
	}
	status.AvailableReplicas = status.ReadyReplicas
	status.CurrentReplicas, status.UpdatedReplicas = byRevision[status.CurrentRevision], byRevision[revision]
	if status.String() == set.Status.String() {
		return nil
	}
	set = set.DeepCopy()
	set.Status = status
	_, err := c.api.AppsV1().StatefulSets(set.Namespace).UpdateStatus(ctx, set, metav1.UpdateOptions{})
	if apierrors.IsConflict(err) {
		return nil // the newer version's event is on its way
	}
	return client.IgnoreNotFound(err)
}

func revisionOf(set *appsv1.StatefulSet) (string, error) {
	hash := fnv.New32a()
	if err := json.NewEncoder(hash).Encode(set.Spec.Template); err != nil {
		return "", err
	}
	// Ten characters, as in Kubernetes, so that the same names are too long for the label.
	return fmt.Sprintf("%s-%010d", set.Name, hash.Sum32()), nil
}

// splitName returns an empty set name for a Pod that is not named like a replica.
func splitName(pod string) (set string, ordinal int32) {
	dash := strings.LastIndexByte(pod, '-')
	n, err := strconv.ParseInt(pod[dash+1:], 10, 32)
	if dash < 0 || err != nil {
		return "", 0
	}
	return pod[:dash], int32(n)
}

func ready(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func healthy(pod *corev1.Pod) bool { return pod != nil && pod.DeletionTimestamp == nil && ready(pod) }
