// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package upstream recognises Tailscale's own operator, and the marks that it leaves on users' objects.
package upstream

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// DeploymentName is what the operator calls its Deployment, in whichever namespace.
const DeploymentName = "operator"

// AnnotationMigration is on that Deployment while `kubectl tailnet migrate` works. It holds a Phase.
const AnnotationMigration = "proxy.tailscale.com/migration"

// Phase is how far a migration has come.
type Phase string

const (
	// Adopting holds our operator back while objects are half adopted.
	Adopting Phase = "adopting"
	// Adopted lets it work. What is left is to remove the old install.
	Adopted Phase = "adopted"
)

// PhaseOf returns the phase of the migration from a Deployment, or "" if none has begun.
func PhaseOf(deployment *appsv1.Deployment) Phase {
	return Phase(deployment.Annotations[AnnotationMigration])
}

// Container returns the container that runs the operator, or nil if a Deployment is something else. Anyone can
// make a Deployment that passes this test, so pause.FindUpstream also checks where it is and what it may do.
func Container(deployment *appsv1.Deployment) *corev1.Container {
	containers := deployment.Spec.Template.Spec.Containers
	i := slices.IndexFunc(containers, func(container corev1.Container) bool {
		// A mirrored image may have any name, but the chart always sets this variable.
		return strings.Contains(container.Image, "tailscale/k8s-operator") ||
			slices.ContainsFunc(container.Env, func(env corev1.EnvVar) bool { return env.Name == "OPERATOR_INITIAL_TAGS" })
	})
	if i < 0 || deployment.Name != DeploymentName {
		return nil
	}
	return &containers[i]
}

// Runs reports whether a Deployment has a Pod, or is about to.
func Runs(deployment *appsv1.Deployment) bool {
	return ptr.Deref(deployment.Spec.Replicas, 1) > 0 || deployment.Status.Replicas > 0
}

var finalizers = []string{
	"tailscale.com/finalizer", "tailscale.com/ingress-pg-finalizer", "tailscale.com/service-pg-finalizer",
	"tailscale.com/kube-apiserver-finalizer", "tailscale.com/dns-records-reconciler",
}

func isFinalizer(name string) bool { return slices.Contains(finalizers, name) }

// Holds reports whether obj has one of the operator's finalizers.
func Holds(obj metav1.Object) bool { return slices.ContainsFunc(obj.GetFinalizers(), isFinalizer) }

// Release removes those finalizers from obj.
func Release(obj metav1.Object) {
	obj.SetFinalizers(slices.DeleteFunc(slices.Clone(obj.GetFinalizers()), isFinalizer))
}
