// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package kinds

import (
	"reflect"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
)

// Parts gives access to the spec and status of a custom resource of any kind in the table. It relies on their Go types
// having the fields Spec and Status, and on Status embedding meta.Status.
type Parts struct {
	client.Object
	// Common is the part of the status that all kinds have.
	Common *meta.Status

	spec, status reflect.Value
}

// PartsOf returns the parts of obj. Changing them changes obj.
func PartsOf(obj client.Object) *Parts {
	fields := reflect.ValueOf(obj).Elem()
	status := fields.FieldByName("Status")
	return &Parts{Object: obj, Common: status.FieldByName("Status").Addr().Interface().(*meta.Status), spec: fields.FieldByName("Spec"), status: status}
}

// Spec returns a pointer to the spec.
func (p *Parts) Spec() any { return p.spec.Addr().Interface() }

// CopySpec sets the spec to a shallow copy of another object's, which must have the same type of spec.
func (p *Parts) CopySpec(from *Parts) { p.spec.Set(from.spec) }

// CopyStatus is CopySpec for the status.
func (p *Parts) CopyStatus(from *Parts) { p.status.Set(from.status) }
