// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package workload

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

// PodUsesStaging is UsesStaging for one Pod, which may be older than its StatefulSet's template.
func PodUsesStaging(pod *corev1.Pod) bool {
	return UsesStaging(&appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{Template: corev1.PodTemplateSpec{Spec: pod.Spec}}})
}
