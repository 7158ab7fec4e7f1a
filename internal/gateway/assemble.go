// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
	"github.com/tailnet-operator/tailnet-operator/internal/tenancy"
)

// MaxRoutes is how many routes and Ingresses a Gateway takes.
const MaxRoutes = 10000

// Table is what the routers of one ProxyGroup serve. A line that has not changed is the same pointer as before.
type Table struct {
	Parts [routetable.Parts][]*routetable.Line
}

// draft is a Table that is being filled.
type draft struct {
	Table
	group string
	sizes [routetable.Parts]int
	// shares divides each part among the namespaces, and routes counts their routes.
	shares [routetable.Parts]*tenancy.Shares
	routes *tenancy.Shares
	// certificates has the names of those that are in the table.
	certificates map[string]bool
}

func newDraft(group string, limits tenancy.RouteLimits) *draft {
	d := &draft{group: group, routes: tenancy.NewShares(group, tenancy.Load{}, limits), certificates: map[string]bool{}}
	for i := range d.shares {
		d.shares[i] = tenancy.NewShares(group, tenancy.Load{Bytes: routetable.PartSize}, nil)
	}
	return d
}

// add puts a line in the table, if there is room. The share of its namespace limits only a newcomer.
func (d *draft) add(namespace string, line *routetable.Line, newcomer bool) error {
	load := tenancy.Load{Bytes: len(line.Text)}
	if d.sizes[line.Part]+load.Bytes > routetable.PartSize {
		return fmt.Errorf("the route table of ProxyGroup %q is full; use a Gateway on another group", d.group)
	}
	if !newcomer {
		d.shares[line.Part].Count(namespace, load)
	} else if d.shares[line.Part].Grow(namespace, tenancy.Load{}, load) != nil {
		return fmt.Errorf("namespace %q would pass its share of the route table of ProxyGroup %q; remove some of its routes, or use a Gateway on another group",
			namespace, d.group)
	}
	d.sizes[line.Part] += load.Bytes
	d.Parts[line.Part] = append(d.Parts[line.Part], line)
	return nil
}

func (d *draft) addCertificate(namespace string, line *routetable.Line, newcomer bool) error {
	if d.certificates[line.Name] {
		return nil
	}
	err := d.add(namespace, line, newcomer)
	d.certificates[line.Name] = err == nil
	return err
}

// assemble puts the translations in the tables of their groups. The Gateways come first, then the routes that are already
// served, and then the others, oldest first. So at a limit only a route that is new, or has grown, is refused.
func (t *Translator) assemble(alsoOn map[Key]string) map[string]*Table {
	var policies []proxyv1alpha1.ProxyGroupPolicy
	for obj := range each[*proxyv1alpha1.ProxyGroupPolicy](t.lists, Key{Kind: KindProxyGroupPolicy}) {
		policies = append(policies, *obj)
	}
	limits, drafts, tables := tenancy.RouteLimitsOf(policies), map[string]*draft{}, map[string]*Table{}
	for _, g := range t.oldestGateways {
		g.reset()
		for _, group := range slices.Compact([]string{g.group, cmp.Or(alsoOn[g.key], g.group)}) {
			if g.line == nil {
				break
			}
			if drafts[group] == nil {
				drafts[group] = newDraft(group, limits)
				tables[group] = &drafts[group].Table
			}
			g.addTo(drafts[group])
		}
	}

	var newcomers []*route
	for _, r := range t.oldestRoutes {
		if r.line != nil && len(r.line.Text) > r.held {
			newcomers = append(newcomers, r)
		} else {
			t.place(r, false)
		}
	}
	// A route that has only grown keeps its place in the counts.
	slices.SortStableFunc(newcomers, func(a, b *route) int { return min(b.held, 1) - min(a.held, 1) })
	for _, r := range newcomers {
		t.place(r, true)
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

func (g *gateway) addTo(d *draft) {
	if g.unplaced[g.line.Name] = d.add(g.key.Namespace, g.line, false); g.unplaced[g.line.Name] != nil {
		return
	}
	g.drafts = append(g.drafts, d)
	for _, line := range g.certificates {
		g.unplaced[line.Name] = d.addCertificate(g.key.Namespace, line, true)
	}
}

// place puts a route in the tables of its Gateways, and notes its status if that has changed.
func (t *Translator) place(r *route, newcomer bool) {
	var refusal string
	if err := r.addToTables(newcomer); err != nil {
		refusal = err.Error()
	}
	if r.held = 0; refusal == "" && r.line != nil && slices.ContainsFunc(r.gateways, func(g *gateway) bool { return len(g.drafts) > 0 }) {
		r.held = len(r.line.Text)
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
		t.unreported[r.key] = r.status()
	}
}

func (r *route) addToTables(newcomer bool) error {
	if r.line == nil {
		return nil
	}
	drafts := make([]*draft, 0, 2)
	for _, g := range r.gateways {
		if g.routes >= MaxRoutes && r.held == 0 {
			return fmt.Errorf("%s has %d routes, which is the most; use another Gateway", g.key.Describe(), MaxRoutes)
		}
		for _, d := range g.drafts {
			if !slices.Contains(drafts, d) {
				drafts = append(drafts, d)
			}
		}
	}
	var errs []error
	for _, d := range drafts {
		if err := r.addTo(d, newcomer); err != nil {
			errs = append(errs, err)
		}
	}
	if len(errs) == 0 {
		for _, g := range r.gateways {
			g.routes++
		}
	}
	return errors.Join(errs...)
}

func (r *route) addTo(d *draft, newcomer bool) error {
	namespace, one := r.key.Namespace, tenancy.Load{Routes: 1}
	if r.held > 0 {
		d.routes.Count(namespace, one)
	} else if err := d.routes.Grow(namespace, tenancy.Load{}, one); err != nil {
		return err
	}
	for _, b := range r.backends {
		if b.placedIn == d || (b.placedIn != nil && b.placedIn.group != d.group && slices.Contains(d.Parts[b.line.Part], b.line)) {
			continue
		}
		if err := d.add(namespace, b.line, newcomer); err != nil {
			return err
		}
		b.placedIn = d
	}
	for _, line := range r.certificates {
		if err := d.addCertificate(namespace, line, newcomer); err != nil {
			return err
		}
	}
	return d.add(namespace, r.line, newcomer)
}
