// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package compat

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dnsv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/dns/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
)

// Annotations on a twin.
const (
	// annotationAgreed holds a digest of the spec that both sides last had, which shows who has changed since.
	annotationAgreed = "tailscale.com/mirrored-spec"
	// annotationPaired holds the twin's own UID once it has been synced with its original. A restored twin has a new UID,
	// and so waits for its original with no time limit.
	annotationPaired = "tailscale.com/mirrored-uid"
	// annotationDeleting is set when a deletion begins at the twin. It holds the UID of the original to delete with it.
	annotationDeleting = "tailscale.com/deleting-original"
)

// carryAnnotations copies the annotations that other controllers set on a twin, and need again if only one of the two
// objects is restored.
func carryAnnotations(from, to metav1.Object) {
	for _, key := range []string{meta.AnnotationProvisionedUID, dnsv1alpha1.AnnotationNameserverIP} {
		annotate(to, key, from.GetAnnotations()[key])
	}
}

// annotate sets an annotation, or removes it if value is empty.
func annotate(obj metav1.Object, key, value string) {
	metadata := metav1.ObjectMeta{Annotations: obj.GetAnnotations()}
	if value == "" {
		delete(metadata.Annotations, key)
	} else {
		metav1.SetMetaDataAnnotation(&metadata, key, value)
	}
	obj.SetAnnotations(metadata.Annotations)
}
