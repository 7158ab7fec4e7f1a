// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"cmp"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Kind is a kind of object that the translator reads.
type Kind string

// The kinds that get a Status.
const (
	KindGatewayClass     Kind = "GatewayClass"
	KindGateway          Kind = "Gateway"
	KindListenerSet      Kind = "ListenerSet"
	KindHTTPRoute        Kind = "HTTPRoute"
	KindGRPCRoute        Kind = "GRPCRoute"
	KindTLSRoute         Kind = "TLSRoute"
	KindTCPRoute         Kind = "TCPRoute"
	KindIngress          Kind = "Ingress"
	KindBackendTLSPolicy Kind = "BackendTLSPolicy"
	KindAccessPolicy     Kind = "AccessPolicy"
)

// The kinds that are only read.
const (
	KindReferenceGrant   Kind = "ReferenceGrant"
	KindIngressClass     Kind = "IngressClass"
	KindNamespace        Kind = "Namespace"
	KindService          Kind = "Service"
	KindEndpointSlice    Kind = "EndpointSlice"
	KindSecret           Kind = "Secret"
	KindConfigMap        Kind = "ConfigMap"
	KindProxyGroup       Kind = "ProxyGroup"
	KindProxyGroupPolicy Kind = "ProxyGroupPolicy"
	KindTailscaleService Kind = "TailscaleService"
)

// RouteKinds are the kinds whose objects become routes.
var RouteKinds = []Kind{KindHTTPRoute, KindGRPCRoute, KindTLSRoute, KindTCPRoute, KindIngress}

// Key names an object. With no name it stands for all of a kind in a namespace, and with neither for all of the kind.
// The name of an EndpointSlice is that of its Service.
type Key struct {
	Kind            Kind
	Namespace, Name string
}

// KeyOf returns the Key of an object of a kind.
func KeyOf(kind Kind, obj client.Object) Key { return Key{kind, obj.GetNamespace(), obj.GetName()} }

// String returns the name of the object's entry in a route table.
func (k Key) String() string { return string(k.Kind) + "/" + k.Namespace + "/" + k.Name }

// ParseKey reads what String returned.
func ParseKey(entry string) Key {
	kind, rest, _ := strings.Cut(entry, "/")
	namespace, name, _ := strings.Cut(rest, "/")
	return Key{Kind(kind), namespace, name}
}

// Describe names the object for a message.
func (k Key) Describe() string { return fmt.Sprintf("%s %q", k.Kind, path.Join(k.Namespace, k.Name)) }

// translation is the Key on which a translation depends if it has used that of the object k.
func (k Key) translation() Key { return Key{"translated " + k.Kind, k.Namespace, k.Name} }

// Cluster is where the translator finds objects.
type Cluster interface {
	// Read returns the objects that a Key stands for. The translator does not change them.
	Read(Key) []client.Object
}

// cell is the result of one read, for as long as a translation depends on it.
type cell struct {
	key Key
	// objects are oldest first.
	objects []client.Object
	readers int
	stale   bool
}

// cells has the reads that are up to date.
type cells map[Key]*cell

func (c cells) expire(key Key) (wasRead bool) {
	old := c[key]
	if old != nil {
		old.stale = true
		delete(c, key)
	}
	return old != nil
}

// reader reads for one translation, and remembers what that depends on.
type reader struct {
	cluster Cluster
	cells   cells
	read    []*cell
}

// dependOn returns the cell of a key. If it is new, fill says what it holds.
func (r *reader) dependOn(key Key, fill func(Key) []client.Object) *cell {
	c := r.cells[key]
	if c == nil {
		c = &cell{key: key}
		if fill != nil {
			c.objects = slices.SortedFunc(slices.Values(fill(key)), olderFirst)
		}
		r.cells[key] = c
	}
	if !slices.Contains(r.read, c) {
		c.readers++
		r.read = append(r.read, c)
	}
	return c
}

// stale reports whether anything that was read has changed since.
func (r *reader) stale() bool {
	return slices.ContainsFunc(r.read, func(c *cell) bool { return c.stale })
}

// release ends the translation's dependencies.
func (r *reader) release() {
	for _, c := range r.read {
		if c.readers--; c.readers == 0 && !c.stale {
			delete(r.cells, c.key)
		}
	}
	r.read = nil
}

// get returns an object, or nil.
func get[T client.Object](r *reader, key Key) (found T) {
	if key.Name != "" {
		for found = range each[T](r, key) {
			break
		}
	}
	return found
}

// each yields the objects that a key stands for, oldest first.
func each[T client.Object](r *reader, key Key) iter.Seq[T] {
	objects := r.dependOn(key, r.cluster.Read).objects
	return func(yield func(T) bool) {
		for _, obj := range objects {
			if !yield(obj.(T)) {
				return
			}
		}
	}
}

// olderFirst is the order in which Gateway API settles conflicts.
func olderFirst(a, b client.Object) int {
	return cmp.Or(
		a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time),
		cmp.Compare(a.GetNamespace(), b.GetNamespace()),
		cmp.Compare(a.GetName(), b.GetName()),
	)
}
