// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package owned

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// onlyMutated reports whether config was the last apply to current, and nobody has edited its fields since. Any difference
// is then the work of a mutating webhook, which would only do the same to another apply.
//
// Managed fields tell the two apart. The API server records them before it calls mutating webhooks, so a field that a
// webhook changes stays ours, whereas one that a user changes or removes does not.
func onlyMutated(current client.Object, config *unstructured.Unstructured) bool {
	if current.GetAnnotations()[annotationDigest] != config.GetAnnotations()[annotationDigest] {
		return false
	}
	return slices.ContainsFunc(current.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == FieldOwner && entry.Operation == metav1.ManagedFieldsOperationApply && fieldsOf(entry).covers(tracked(config))
	})
}

// tracked returns config without the fields that identify the object, which have no manager.
func tracked(config *unstructured.Unstructured) jsonObject {
	fields := config.DeepCopy().Object
	for _, path := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}} {
		unstructured.RemoveNestedField(fields, path...)
	}
	return fields
}

// fieldSet is a decoded metav1.FieldsV1. A key is "f:" and the name of a field, "k:" and the keys of a list's item, or "v:"
// and a member of a set. An empty fieldSet stands for a whole value.
type fieldSet map[string]fieldSet

// fieldsOf returns nil if the entry has no fields that can be decoded.
func fieldsOf(entry metav1.ManagedFieldsEntry) fieldSet {
	var fields fieldSet
	if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil {
		return nil
	}
	return fields
}

// covers reports whether the set has every field that value sets.
func (s fieldSet) covers(value jsonValue) bool {
	if s != nil && len(s) == 0 {
		return true
	}
	switch value := value.(type) {
	case nil:
		return true
	case jsonObject:
		for name, field := range value {
			if !s["f:"+name].covers(field) {
				return false
			}
		}
		return true
	case []jsonValue:
		return !slices.ContainsFunc(value, func(item jsonValue) bool { return !s.coversItem(item) })
	}
	return false
}

func (s fieldSet) coversItem(item jsonValue) bool {
	for element, fields := range s {
		var identity jsonValue
		_, encoded, _ := strings.Cut(element, ":")
		if json.Unmarshal([]byte(encoded), &identity) == nil && identifies(identity, item) && fields.covers(item) {
			return true
		}
	}
	return false
}

// identifies reports whether an item has the given keys. It may leave out a key that has a default, such as a port's protocol.
func identifies(identity, item jsonValue) bool {
	keys, isKeyed := identity.(jsonObject)
	if !isKeyed {
		return includes(item, identity)
	}
	fields, _ := item.(jsonObject)
	for name, value := range keys {
		if !includes(value, fields[name]) {
			return false
		}
	}
	return true
}
