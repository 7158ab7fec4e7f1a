// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"errors"
	"fmt"
	"slices"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/tenancy"
)

// MaxRoutes is how many routes and Ingresses a Gateway takes.
const MaxRoutes = 10000

// assembly is one filling of the tables.
type assembly struct {
	*Translator
	limits tenancy.RouteLimits
	alsoOn map[Key][]string
	drafts map[string]*draft
}

// assemble puts the translations in the tables of their groups. What is already served comes first, and then what is new
// or has grown, oldest first. So at a limit only that is refused.
func (t *Translator) assemble(alsoOn map[Key][]string) map[string]*Table {
	var limits []proxyv1alpha1.ProxyGroupPolicy
	for obj := range each[*proxyv1alpha1.ProxyGroupPolicy](t.lists, Key{Kind: KindProxyGroupPolicy}) {
		limits = append(limits, *obj)
	}
	a := assembly{Translator: t, limits: tenancy.RouteLimitsOf(limits), alsoOn: alsoOn, drafts: map[string]*draft{}}

	var grownGateways []*gateway
	for _, g := range t.oldestGateways {
		if g.reset(); g.line != nil && (t.held.exceeded(g.line) || t.held.exceeded(g.certificates...)) {
			grownGateways = append(grownGateways, g)
		} else if g.line != nil {
			a.placeGateway(g, false)
		}
	}
	var waiting, grown, fresh []*route
	for _, r := range t.oldestRoutes {
		switch {
		case r.line != nil && !r.isCounted():
			fresh = append(fresh, r)
		case r.hasGrown():
			grown = append(grown, r)
		case slices.ContainsFunc(r.gateways, func(g *gateway) bool { return slices.Contains(grownGateways, g) }):
			waiting = append(waiting, r)
		default:
			a.placeRoute(r, false)
		}
	}
	a.placePolicies(false)

	for _, g := range grownGateways {
		a.placeGateway(g, true)
	}
	for _, r := range waiting {
		a.placeRoute(r, false)
	}
	a.placePolicies(true)
	for _, r := range slices.Concat(grown, fresh) {
		a.placeRoute(r, true)
	}

	t.held.renew(a.drafts)
	tables := map[string]*Table{}
	for group, d := range a.drafts {
		tables[group] = &d.Table
	}
	return tables
}

func (g *gateway) reset() {
	g.drafts, g.routes, g.unplaced = nil, 0, map[string]error{}
	for _, p := range g.parents {
		for _, l := range p.listeners {
			l.attached = 0
		}
	}
}

func (a assembly) placeGateway(g *gateway, grown bool) {
	for _, group := range slices.Compact(slices.Sorted(slices.Values(append(slices.Clip(a.alsoOn[g.key]), g.group)))) {
		if a.drafts[group] == nil {
			a.drafts[group] = newDraft(group, a.limits)
		}
		d := a.drafts[group]
		if g.unplaced[g.line.Name] = d.add(g.key.Namespace, g.line, grown && a.held.exceeded(g.line)); g.unplaced[g.line.Name] != nil {
			continue
		}
		g.drafts = append(g.drafts, d)
		for _, line := range g.certificates {
			g.unplaced[line.Name] = d.addShared(g.key.Namespace, line, a.held.exceeded(line))
		}
	}
}

// placePolicies puts each policy in the tables of the Gateways that have been placed. With grown it leaves none out.
func (a assembly) placePolicies(grown bool) {
	for _, p := range a.oldestPolicies {
		if p.unplaced = nil; !grown && a.held.exceeded(p.line) {
			continue
		}
		for _, d := range draftsOf(p.gateways) {
			p.unplaced = errors.Join(p.unplaced, d.addShared(p.object.Namespace, p.line, a.held.exceeded(p.line)))
		}
	}
}

func draftsOf(gateways []*gateway) []*draft {
	if len(gateways) == 1 {
		return gateways[0].drafts
	}
	var drafts []*draft
	for _, g := range gateways {
		for _, d := range g.drafts {
			if !slices.Contains(drafts, d) {
				drafts = append(drafts, d)
			}
		}
	}
	return drafts
}

// isCounted reports whether a route has had its place in the counts of routes, which it keeps if it grows.
func (r *route) isCounted() bool { return r.translator.held[r.line.Name] > 0 }

func (r *route) hasGrown() bool {
	held := r.translator.held
	return r.line != nil &&
		(held.exceeded(r.line) || held.exceeded(r.certificates...) || slices.ContainsFunc(r.backends, func(b *backend) bool { return held.exceeded(b.line) }))
}

// placeRoute puts a route in the tables of its Gateways, and notes its status if that has changed.
func (a assembly) placeRoute(r *route, grown bool) {
	var refusal string
	if err := r.addToTables(grown); err != nil {
		refusal = err.Error()
	}
	if refusal == "" && !r.rejection.exists() {
		for i, b := range r.bindings {
			for _, l := range b.listeners {
				if !slices.ContainsFunc(r.bindings[:i], func(earlier *binding) bool { return slices.Contains(earlier.listeners, l) }) {
					l.attached++
				}
			}
		}
	}
	if !r.reported || r.refusal != refusal {
		r.reported, r.refusal = true, refusal
		a.unreported[r.key] = r.status()
	}
}

func (r *route) addToTables(grown bool) (refusal error) {
	if r.exposed = false; r.line == nil {
		return nil
	}
	var crowded error
	for _, g := range r.gateways {
		if g.routes >= MaxRoutes && !r.isCounted() {
			crowded = fmt.Errorf("%s has %d routes, which is the most; use another Gateway", g.key.Describe(), MaxRoutes)
		}
	}
	for _, d := range draftsOf(r.gateways) {
		err := crowded
		if err == nil {
			err = r.addTo(d, grown)
		}
		if refusal = errors.Join(refusal, err); err != nil && r.stub != nil && d.add(r.key.Namespace, r.stub, r.translator.held.exceeded(r.stub)) != nil {
			r.exposed = true
		}
	}
	if refusal == nil {
		for _, g := range r.gateways {
			g.routes++
		}
	}
	return refusal
}

func (r *route) addTo(d *draft, grown bool) error {
	namespace, one, held := r.key.Namespace, tenancy.Load{Routes: 1}, r.translator.held
	if !grown || r.isCounted() {
		d.routes.Count(namespace, one)
	} else if err := d.routes.Grow(namespace, tenancy.Load{}, one); err != nil {
		return err
	}
	for _, b := range r.backends {
		if err := d.addShared(namespace, b.line, grown && held.exceeded(b.line)); err != nil {
			return err
		}
	}
	for _, line := range r.certificates {
		if err := d.addShared(namespace, line, grown && held.exceeded(line)); err != nil {
			return err
		}
	}
	return d.add(namespace, r.line, grown && held.exceeded(r.line))
}
