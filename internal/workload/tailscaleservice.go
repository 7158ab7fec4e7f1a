// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package workload

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/names"
)

// IsGenerated reports whether a TailscaleService stands for an Ingress, a Service or a Gateway, which then shows its state.
// One that another controller owns does not.
func IsGenerated(ts *haingressv1alpha1.TailscaleService) bool {
	return ts.Labels[LabelManagedBy] == ManagedBy && metav1.GetControllerOfNoCopy(ts) != nil
}

// TailscaleServiceName returns the name of the TailscaleService that serves the object of a kind that is called name.
func TailscaleServiceName(kind, name string) string {
	name = strings.ToLower(kind) + "-" + name
	if len(name) > validation.DNS1123SubdomainMaxLength {
		return names.WithDigest(name, name, validation.DNS1123SubdomainMaxLength)
	}
	return name
}

// TailscaleService returns the TailscaleService that serves parent, and is owned by it.
func TailscaleService(parent metav1.Object, kind schema.GroupVersionKind, spec haingressv1alpha1.TailscaleServiceSpec) *haingressv1alpha1.TailscaleService {
	owner := metav1.NewControllerRef(parent, kind)
	owner.BlockOwnerDeletion = new(false)
	return &haingressv1alpha1.TailscaleService{Spec: spec, ObjectMeta: metav1.ObjectMeta{
		Namespace:       parent.GetNamespace(),
		Name:            TailscaleServiceName(kind.Kind, parent.GetName()),
		Labels:          map[string]string{LabelManagedBy: ManagedBy},
		Finalizers:      []string{haingressv1alpha1.Finalizer},
		OwnerReferences: []metav1.OwnerReference{*owner},
	}}
}

// parentKinds are the kinds that a TailscaleService is generated for.
var parentKinds = []string{"Ingress", "Service", "Gateway"}

// Parent is the object that a TailscaleService was generated for.
type Parent struct {
	Kind, Name string
	// UID is empty if a restore has dropped the owner reference.
	UID types.UID
}

// IsServed reports whether the operator generates TailscaleServices for the parent's kind.
func (p Parent) IsServed() bool { return slices.Contains(parentKinds, p.Kind) }

// ParentOf returns the zero value for a TailscaleService that a user wrote.
func ParentOf(ts metav1.Object) Parent {
	if ts.GetLabels()[LabelManagedBy] != ManagedBy {
		return Parent{}
	}
	if owner := metav1.GetControllerOfNoCopy(ts); owner != nil {
		return Parent{Kind: owner.Kind, Name: owner.Name, UID: owner.UID}
	}
	for _, kind := range parentKinds {
		if name, ok := strings.CutPrefix(ts.GetName(), TailscaleServiceName(kind, "")); ok {
			return Parent{Kind: kind, Name: name}
		}
	}
	return Parent{}
}

// IsMadeFor reports whether the operator generated ts, which may be nil, for the object of a kind that is called name, or
// for an earlier one with that name.
func IsMadeFor(ts *haingressv1alpha1.TailscaleService, kind, name string) bool {
	if ts == nil {
		return false
	}
	// A name that had to be shortened shows only in the owner reference.
	from := ParentOf(ts)
	return from.Kind == kind && (from.Name == name || from.UID == "")
}
