// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package backup

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// dropServerFields removes what ties an object to the cluster that stored it.
func dropServerFields(obj *unstructured.Unstructured) {
	delete(obj.Object, "status")
	metadata, _ := obj.Object["metadata"].(map[string]any)
	maps.DeleteFunc(metadata, func(field string, _ any) bool {
		return !slices.Contains([]string{"name", "namespace", "labels", "annotations"}, field)
	})
	if namespaceKind.matches(obj) {
		delete(obj.Object, "spec") // It holds only finalizers.
		unstructured.RemoveNestedField(metadata, "labels", corev1.LabelMetadataName)
	}
}

// dropAllocations removes from a Service the addresses and ports that the API server chose, which another cluster may
// not have free. It needs the managed fields, to keep those that the user chose.
func dropAllocations(obj *unstructured.Unstructured) {
	if !serviceKind.matches(obj) {
		return
	}
	spec, _ := obj.Object["spec"].(map[string]any)
	chosen := func(path ...string) bool {
		return slices.ContainsFunc(obj.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			var fields map[string]any
			if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil {
				return false
			}
			_, found, _ := unstructured.NestedFieldNoCopy(fields, append([]string{"f:spec"}, path...)...)
			return found
		})
	}
	for _, field := range []string{"clusterIP", "clusterIPs", "ipFamilies", "healthCheckNodePort"} {
		if !chosen("f:"+field) && spec[field] != corev1.ClusterIPNone {
			delete(spec, field)
		}
	}
	ports, _ := spec["ports"].([]any)
	for _, item := range ports {
		port, _ := item.(map[string]any)
		if !chosen("f:ports", fmt.Sprintf(`k:{"port":%v,"protocol":%q}`, port["port"], port["protocol"]), "f:nodePort") {
			delete(port, "nodePort")
		}
	}
}
