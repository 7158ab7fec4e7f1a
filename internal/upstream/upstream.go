// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package upstream recognises Tailscale's operator, and the finalizers that it leaves on users' objects.
package upstream

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// DeploymentName is the name of the Deployment of Tailscale's operator, in any namespace.
const DeploymentName = "operator"

// AnnotationMigration is set on that Deployment during `kubectl tailnet migrate`. Its value is a Phase.
const AnnotationMigration = "proxy.tailscale.com/migration"

// Phase is how far a migration has come.
type Phase string

const (
	// Adopting pauses this operator while only some of the objects have been adopted.
	Adopting Phase = "adopting"
	// Adopted lets this operator resume. Only the removal of the old install is left.
	Adopted Phase = "adopted"
)

// PhaseOf returns the phase of the migration from a Deployment, or "" if none has begun.
func PhaseOf(deployment *appsv1.Deployment) Phase {
	return Phase(deployment.Annotations[AnnotationMigration])
}

// Container returns the container that runs Tailscale's operator, or nil if the Deployment is something else.
// Anyone can create a Deployment that passes this test, so pause.FindUpstream also checks its namespace and
// its permissions.
func Container(deployment *appsv1.Deployment) *corev1.Container {
	containers := deployment.Spec.Template.Spec.Containers
	i := slices.IndexFunc(containers, func(container corev1.Container) bool {
		// An image in a mirror registry may have any name, but Tailscale's Helm chart always sets this variable.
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

// Holds reports whether obj has a finalizer of Tailscale's operator.
func Holds(obj metav1.Object) bool { return slices.ContainsFunc(obj.GetFinalizers(), isFinalizer) }

// Release removes the finalizers of Tailscale's operator from obj.
func Release(obj metav1.Object) {
	obj.SetFinalizers(slices.DeleteFunc(slices.Clone(obj.GetFinalizers()), isFinalizer))
}
