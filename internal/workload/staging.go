// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package workload

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

var stagingEnv = corev1.EnvVar{Name: envACMEDirectory, Value: stagingDirectory}

// UsesStaging reports whether a StatefulSet's proxies take certificates that no client trusts.
func UsesStaging(set *appsv1.StatefulSet) bool { return hasEnv(&set.Spec.Template.Spec, stagingEnv) }

// PodUsesStaging is UsesStaging for one Pod, which may be older than its StatefulSet's template.
func PodUsesStaging(pod *corev1.Pod) bool { return hasEnv(&pod.Spec, stagingEnv) }

func hasEnv(pod *corev1.PodSpec, env corev1.EnvVar) bool {
	return slices.ContainsFunc(pod.Containers, func(container corev1.Container) bool { return slices.Contains(container.Env, env) })
}
