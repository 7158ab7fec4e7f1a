// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package cachescope

import (
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
)

// References configures a second cache, for what Gateways and routes refer to in any namespace. It has the addresses in
// EndpointSlices, the labels of Namespaces, and only the names and versions of Secrets and ConfigMaps.
func References() cache.Options { return trimmedBy(trimReference) }

func trimReference(obj runtime.Object) {
	switch obj := obj.(type) {
	case *metav1.PartialObjectMetadata:
		// An annotation can hold a copy of a Secret's data.
		obj.ObjectMeta = metav1.ObjectMeta{Namespace: obj.Namespace, Name: obj.Name, ResourceVersion: obj.ResourceVersion}
	case *corev1.Namespace:
		*obj = corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: obj.Name, ResourceVersion: obj.ResourceVersion, Labels: obj.Labels}}
	case *discoveryv1.EndpointSlice:
		obj.ObjectMeta = sliceIdentity(obj)
		for i, endpoint := range obj.Endpoints {
			obj.Endpoints[i] = discoveryv1.Endpoint{Addresses: endpoint.Addresses, Conditions: endpoint.Conditions}
		}
	}
}
