// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package cachescope

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/fieldtable"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/upstream"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// trim removes the fields that the operator never reads from an object that is about to be cached. Trimming twice changes nothing.
func trim(obj runtime.Object) {
	switch obj := obj.(type) {
	case *corev1.Service:
		trimService(obj)
	case *discoveryv1.EndpointSlice:
		trimSlice(obj)
	case *corev1.Node:
		trimNode(obj)
	case *appsv1.Deployment:
		trimDeployment(obj)
	}
	if metadata, ok := obj.(metav1.Object); ok && metadata.GetManagedFields() != nil {
		metadata.SetManagedFields(nil)
	}
}

// trimService reduces a Service with no Tailscale annotation or label to the fields that describe a backend or a load balancer.
func trimService(svc *corev1.Service) {
	// The key stays. Otherwise a patch that removes the last annotation in the cached copy would remove the whole map.
	if metav1.HasAnnotation(svc.ObjectMeta, corev1.LastAppliedConfigAnnotation) {
		svc.Annotations[corev1.LastAppliedConfigAnnotation] = ""
	}
	_, generated := svc.Labels[workload.LabelManaged]
	if !generated && !intent.Mentions(svc) && !metav1.HasAnnotation(svc.ObjectMeta, meta.AnnotationProvisionedUID) {
		svc.Labels, svc.OwnerReferences, svc.Spec.Selector = nil, nil, nil
		svc.Annotations = fieldtable.ServiceAnnotations(svc.Annotations)
	}
}

// oneReady is shared, which is safe because nothing in the cache is ever changed.
var oneReady = []discoveryv1.Endpoint{{}}

// trimSlice reduces another controller's EndpointSlice to its Service's name, and whether it has a ready endpoint.
func trimSlice(slice *discoveryv1.EndpointSlice) {
	// The addresses of the API server and cluster DNS are needed to refuse them as egress targets.
	if slice.Labels[discoveryv1.LabelManagedBy] == workload.ManagedBy || kube.IsWellKnown(slice) {
		return
	}
	lean := discoveryv1.EndpointSlice{ObjectMeta: sliceIdentity(slice)}
	if kube.HasReadyEndpoint(slice) {
		lean.Endpoints = oneReady
	}
	*slice = lean
}

func sliceIdentity(slice *discoveryv1.EndpointSlice) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace:       slice.Namespace,
		Name:            slice.Name,
		ResourceVersion: slice.ResourceVersion,
		Labels:          map[string]string{discoveryv1.LabelServiceName: slice.Labels[discoveryv1.LabelServiceName]},
	}
}

// trimNode reduces a Node to the fields that static endpoints are chosen by. None of them changes with a heartbeat.
func trimNode(node *corev1.Node) {
	lean := corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name, ResourceVersion: node.ResourceVersion, Labels: node.Labels}}
	lean.Status.Addresses = node.Status.Addresses
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			lean.Status.Conditions = []corev1.NodeCondition{{Type: condition.Type, Status: condition.Status}}
		}
	}
	*node = lean
}

// trimDeployment reduces a Deployment to its name, unless it was generated or looks like Tailscale's own operator.
func trimDeployment(deployment *appsv1.Deployment) {
	if deployment.Labels[workload.LabelManagedBy] != workload.ManagedBy && upstream.Container(deployment) == nil {
		*deployment = appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{
			Namespace: deployment.Namespace, Name: deployment.Name, ResourceVersion: deployment.ResourceVersion,
		}}
	}
}
