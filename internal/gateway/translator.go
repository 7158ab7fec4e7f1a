// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package gateway translates Gateway API's objects, AccessPolicies and Ingresses into route tables and statuses. It does no
// I/O, reads no clock, and knows nothing of sockets.
//
// The result depends only on the objects, apart from which route came first at a limit. But a Translator keeps the
// translation of each object together with what it read, and repeats only those whose inputs have changed. So one more
// route costs little, however many there are.
package gateway

import (
	"cmp"
	"maps"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/tailnet-operator/tailnet-operator/internal/intent"
)

// Settings are the operator's settings that a translation depends on.
type Settings struct {
	intent.Options
	// ProxyNamespace has the Secrets with the tailnet's certificates.
	ProxyNamespace string
}

// Translator translates the objects of one cluster. It is not safe for concurrent use.
type Translator struct {
	settings Settings
	cluster  Cluster
	cells    cells
	// lists is the reader of the lists of Gateways, classes and policies.
	lists *reader

	gateways map[Key]*gateway
	// oldestGateways and oldestRoutes have the translations in the order of their objects' age.
	oldestGateways []*gateway
	routes         map[Key]*route
	oldestRoutes   []*route
	backends       map[backendKey]*backend
	policies       map[Key]*policy
	oldestPolicies []*policy
	// touched has the routes that may have appeared or gone.
	touched map[Key]bool
	// canaries has the Ingresses that are the canary of another, by namespace.
	canaries map[string]map[Key]*networkingv1.Ingress

	held holdings
	// reported has the last Status of each object that is not a route, and unreported the new ones of routes.
	reported   map[Key]*Status
	unreported map[Key]*Status
}

// NewTranslator returns a Translator that has read nothing yet. held has the size of each entry that is already in a
// table, by name. At a limit, those keep their place.
func NewTranslator(settings Settings, cluster Cluster, held map[string]int) *Translator {
	t := &Translator{
		settings: settings, cluster: cluster, cells: cells{}, held: holdings{},
		gateways: map[Key]*gateway{}, routes: map[Key]*route{}, backends: map[backendKey]*backend{}, policies: map[Key]*policy{},
		touched: map[Key]bool{}, canaries: map[string]map[Key]*networkingv1.Ingress{}, reported: map[Key]*Status{}, unreported: map[Key]*Status{},
	}
	maps.Copy(t.held, held)
	t.lists = t.newReader()
	for _, kind := range RouteKinds {
		t.touchAll(kind)
	}
	return t
}

func (t *Translator) newReader() *reader { return &reader{cluster: t.cluster, cells: t.cells} }

func (t *Translator) touchAll(kind Kind) {
	for _, obj := range t.cluster.Read(Key{Kind: kind}) {
		t.touched[KeyOf(kind, obj)] = true
	}
}

// Invalidate notes that an object has appeared, changed or gone. It reports whether that may change the translation.
func (t *Translator) Invalidate(key Key) (matters bool) {
	for _, covering := range []Key{key, {key.Kind, key.Namespace, ""}, {Kind: key.Kind}} {
		matters = t.cells.expire(covering) || matters
	}
	switch {
	case key.Kind == KindIngressClass:
		t.touchAll(KindIngress)
	case key.Kind == KindIngress && !matters && !t.mayBeOnGateway(key):
		return false
	case slices.Contains(RouteKinds, key.Kind):
		t.touched[key] = true
	default:
		return matters
	}
	return true
}

// Translate brings the translation up to date. It returns the table of each ProxyGroup that has a Gateway, and whether
// it has translated a Gateway or a route anew.
//
// alsoOn names, for a Gateway that is moving, the groups that it is leaving. Those keep the Gateway in their tables.
func (t *Translator) Translate(alsoOn map[Key][]string) (tables map[string]*Table, renewed bool) {
	previous := t.lists
	t.lists = t.newReader()
	defer previous.release()

	renewed = t.refreshGateways()
	renewed = t.refreshRoutes() || renewed
	for _, b := range t.backends {
		if b.stale() {
			t.translateBackend(b)
		}
	}
	t.refreshPolicies()
	return t.assemble(alsoOn), renewed
}

// Groups returns the ProxyGroup of each Gateway that has one.
func (t *Translator) Groups() map[Key]string {
	groups := map[Key]string{}
	for key, g := range t.gateways {
		if g.line != nil {
			groups[key] = g.group
		}
	}
	return groups
}

func (t *Translator) refreshGateways() (renewed bool) {
	before := t.gateways
	t.gateways, t.oldestGateways = make(map[Key]*gateway, len(before)), t.oldestGateways[:0]
	for obj := range each[*gatewayv1.Gateway](t.lists, Key{Kind: KindGateway}) {
		key := KeyOf(KindGateway, obj)
		g := before[key]
		if g == nil || g.stale() {
			g, renewed = t.translateGateway(obj), true
			t.cells.expire(key.translation())
		} else {
			delete(before, key)
		}
		t.gateways[key], t.oldestGateways = g, append(t.oldestGateways, g)
	}
	for key, old := range before {
		old.release()
		t.cells.expire(key.translation())
	}
	return renewed
}

func (t *Translator) refreshRoutes() (renewed bool) {
	for key := range t.touched {
		if key.Kind == KindIngress {
			t.noteCanary(key)
		}
	}
	for _, r := range t.oldestRoutes {
		if r.stale() {
			t.touched[r.key] = true
		}
	}
	for key := range t.touched {
		old, next := t.routes[key], t.translateRoute(key)
		if old != nil || next != nil {
			t.replaceRoute(key, old, next)
			renewed = true
		}
	}
	t.touched = map[Key]bool{} // Unlike clear, this frees the memory of a burst.
	return renewed
}

// replaceRoute takes a nil old for a route that is new, and a nil next for one that is gone.
func (t *Translator) replaceRoute(key Key, old, next *route) {
	position := func(r *route) int {
		at, _ := slices.BinarySearchFunc(t.oldestRoutes, r, func(a, b *route) int {
			return cmp.Or(olderFirst(a.object, b.object), cmp.Compare(a.key.Kind, b.key.Kind))
		})
		return at
	}
	t.cells.expire(key.translation())
	if old != nil {
		at := position(old)
		t.oldestRoutes = slices.Delete(t.oldestRoutes, at, at+1)
		t.releaseRoute(old)
	}
	if next == nil {
		delete(t.routes, key)
		t.unreported[key] = nil
		return
	}
	// A place on one Gateway is none on another.
	if old != nil && slices.ContainsFunc(next.gateways, func(g *gateway) bool { return !old.isOn(g.key) }) {
		delete(t.held, key.String())
	}
	t.routes[key], t.oldestRoutes = next, slices.Insert(t.oldestRoutes, position(next), next)
}

func (t *Translator) releaseRoute(r *route) {
	r.release()
	for _, b := range r.backends {
		if b.users--; b.users == 0 {
			b.release()
			delete(t.backends, b.key)
		}
	}
}

// Knows reports whether the last Translate took a version of an AccessPolicy, or a later one, into account.
func (t *Translator) Knows(policy client.Object) bool {
	known := t.policies[KeyOf(KindAccessPolicy, policy)]
	return known != nil && known.object.UID == policy.GetUID() && known.object.Generation >= policy.GetGeneration()
}
