// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package kinds is the table of the kinds that the operator acts on. Code that treats several kinds alike reads the
// table instead of keeping its own list, so a new kind needs one row in table.go.
package kinds

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api"
	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
)

// Layer says when an uninstall removes the objects of a kind. Each layer needs the later ones in order to clean up.
type Layer int

// The layers, in the order of their removal.
const (
	// Traffic is a kind that no other kind depends on.
	Traffic Layer = iota + 1
	// SharedProxies is a kind whose proxies serve other objects.
	SharedProxies
	// Settings is a kind that configures other objects, and runs nothing itself.
	Settings
)

// Kind is a row of the table.
type Kind struct {
	schema.GroupVersionKind
	// Plural, ShortName and Namespaced are as in the CRD.
	Plural, ShortName string
	Namespaced        bool

	// BuiltIn is set for a kind of Kubernetes itself. The operator acts on only some of its objects, and deletes none.
	BuiltIn bool
	// Optional is set for a BuiltIn kind of Gateway API, whose CRD may be missing, and which the operator may have no right to.
	Optional bool
	// Mirrored is set if the tailscale.com group has a kind with the same name, spec and status.
	Mirrored bool
	// ReadyAlias is the condition that Tailscale's own operator has in place of Ready, if any.
	ReadyAlias string

	Layer Layer
	// OwnerType is the value of the label tailscale.com/parent-resource-type on the workload of an object, if it has one.
	OwnerType string
	// Fleet is set for a custom resource whose objects each run a fleet.
	Fleet func(client.Object) Fleet

	// tailnet is set for a kind that uses a Tailnet and has no Fleet.
	tailnet func(client.Object) string
}

// Fleet has the spec and status fields that all kinds with a fleet share.
type Fleet struct {
	// Class, Tailnet and Tags are empty for the operator's defaults.
	Class, Tailnet          string
	Tags                    []proxyv1alpha1.Tag
	Replicas, ReadyReplicas int32
	// Hostname is the MagicDNS name that stands for the whole object, if there is one.
	Hostname string
	// NoClass is set for a kind that no ProxyClass applies to, not even the default one.
	NoClass bool
}

// typed adapts a function of one Go type to the table.
func typed[T client.Object, R any](read func(T) R) func(client.Object) R {
	return func(obj client.Object) R { return read(obj.(T)) }
}

// All returns the kinds in the order in which their objects can be created.
func All() []Kind { return slices.Clone(table) }

// Mirrored returns the native kinds that also exist in the tailscale.com group.
func Mirrored() []Kind { return where(func(k Kind) bool { return k.Mirrored }) }

// WithFleet returns the custom resources whose objects each run a fleet.
func WithFleet() []Kind { return where(func(k Kind) bool { return k.Fleet != nil }) }

// OnTailnet returns the kinds whose objects can be on a Tailnet, which TailnetOf returns.
func OnTailnet() []Kind {
	return where(func(k Kind) bool { return k.Fleet != nil || k.tailnet != nil })
}

func where(matches func(Kind) bool) []Kind {
	return slices.DeleteFunc(slices.Clone(table), func(k Kind) bool { return !matches(k) })
}

// Named returns the row of a kind, or the zero Kind.
func Named(name string) Kind { return first(func(k Kind) bool { return k.Kind == name }) }

// OfOwnerType returns the row with an OwnerType, or the zero Kind.
func OfOwnerType(ownerType string) Kind {
	return first(func(k Kind) bool { return ownerType != "" && k.OwnerType == ownerType })
}

func first(matches func(Kind) bool) Kind {
	if i := slices.IndexFunc(table, matches); i >= 0 {
		return table[i]
	}
	return Kind{}
}

// Original returns the counterpart of a Mirrored kind in the tailscale.com group.
func (k Kind) Original() Kind {
	return Kind{GroupVersionKind: compatv1alpha1.GroupVersion.WithKind(k.Kind), Plural: k.Plural, Namespaced: k.Namespaced}
}

// CRDName returns the name of the kind's CustomResourceDefinition.
func (k Kind) CRDName() string { return k.Plural + "." + k.Group }

// TailnetOf returns the name of the Tailnet that an object of the kind is on. It is empty for the default tailnet.
func (k Kind) TailnetOf(obj client.Object) string {
	switch {
	case k.Fleet != nil:
		return k.Fleet(obj).Tailnet
	case k.tailnet != nil:
		return k.tailnet(obj)
	}
	return ""
}

// New returns an empty object of the kind.
func (k Kind) New() client.Object { return newObject(k.GroupVersionKind).(client.Object) }

// NewList returns an empty list of the kind.
func (k Kind) NewList() client.ObjectList {
	return newObject(k.GroupVersion().WithKind(k.Kind + "List")).(client.ObjectList)
}

var scheme = sync.OnceValue(api.NewScheme)

func newObject(gvk schema.GroupVersionKind) runtime.Object {
	obj, err := scheme().New(gvk)
	utilruntime.Must(err) // This package's tests check every row.
	return obj
}
