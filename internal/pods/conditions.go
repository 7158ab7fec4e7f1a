// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package pods reads the health of Pods, opens their readiness gates, and makes kubelet refresh their volumes.
package pods

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/internal/owned"
)

// Has reports whether a condition of a Pod is true.
func Has(pod *corev1.Pod, conditionType corev1.PodConditionType) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == conditionType && c.Status == corev1.ConditionTrue
	})
}

// Serves reports whether a Pod is ready and not stopping.
func Serves(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp.IsZero() && Has(pod, corev1.PodReady)
}

// Gated reports whether a Pod, which may be nil, is waiting at a readiness gate.
func Gated(pod *corev1.Pod, gate corev1.PodConditionType) bool {
	return pod != nil && slices.Contains(pod.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: gate}) && !Has(pod, gate)
}

// OpenGate sets the condition of a readiness gate to true. It stays so for the rest of the Pod's life.
func OpenGate(ctx context.Context, c owned.Client, pod *corev1.Pod, gate corev1.PodConditionType) error {
	opened := pod.DeepCopy()
	opened.Status.Conditions = append(
		slices.DeleteFunc(opened.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == gate }),
		corev1.PodCondition{Type: gate, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()})
	patch := client.StrategicMergeFrom(pod, client.MergeFromWithOptimisticLock{})
	return c.WriteFailed(pod, client.IgnoreNotFound(c.Status().Patch(ctx, opened, patch)))
}
