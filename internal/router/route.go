// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"cmp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

type route struct {
	name    string
	created int64
	// placements say where in the table its matches are.
	placements []placement
	series     atomic.Pointer[series]
	// removed is set once no route has its name.
	removed atomic.Bool
}

// placement is the matches of one site, on one listener.
type placement struct {
	listener    string
	hostnames   []string
	matches     []*match
	certificate string
}

// match is one way to select a rule.
type match struct {
	condition
	route *route
	rule  *routetable.Rule
	// order is its position in the route.
	order int
	// policies are those of the listener, and then those of the rule.
	policies []routetable.PolicyRef
	oneLabel bool
}

func newRoute(name string, from *routetable.Route) (*route, error) {
	r := &route{name: name, created: from.Created}
	order := 0
	for _, site := range from.Sites {
		var matches []match
		for i := range site.Rules {
			rule := &site.Rules[i]
			alternatives := rule.Matches
			if len(alternatives) == 0 {
				alternatives = []routetable.Match{{}}
			}
			for _, alternative := range alternatives {
				c, err := newCondition(alternative)
				if err != nil {
					return nil, err
				}
				order++
				matches = append(matches, match{condition: c, route: r, rule: rule, order: order, oneLabel: site.OneLabel})
			}
			rule.Matches = nil
		}
		for _, at := range site.Attachments {
			placed := placement{listener: at.Listener, hostnames: at.Hostnames, certificate: site.Certificate}
			for _, m := range matches {
				m.policies = slices.Concat(at.Policies, m.rule.Policies)
				placed.matches = append(placed.matches, &m)
			}
			r.placements = append(r.placements, placed)
		}
	}
	return r, nil
}

func (r *route) addTo(t *table) {
	t.remove(r.name)
	t.routes[r.name] = r
	for _, placed := range r.placements {
		for _, hostname := range placed.hostnames {
			key := hostKey{placed.listener, hostname}
			if t.hosts[key] == nil {
				t.hosts[key] = &host{}
			}
			t.hosts[key].add(r, placed)
		}
	}
}

func (r *route) removeFrom(t *table) {
	for _, placed := range r.placements {
		for _, hostname := range placed.hostnames {
			key := hostKey{placed.listener, hostname}
			if t.hosts[key].remove(r, placed) {
				delete(t.hosts, key)
			}
		}
	}
}

func (r *route) compare(other *route) int {
	return cmp.Or(cmp.Compare(r.created, other.created), strings.Compare(r.name, other.name))
}

// precedence orders the matches that have the same hostname and the same key.
func precedence(a, b *match) int {
	return cmp.Or(
		cmp.Compare(b.patternLength(), a.patternLength()),
		cmp.Compare(min(len(b.method), 1), min(len(a.method), 1)),
		cmp.Compare(len(b.headers), len(a.headers)),
		cmp.Compare(len(b.query), len(a.query)),
		a.route.compare(b.route),
		cmp.Compare(a.order, b.order),
	)
}

func (m *match) patternLength() int {
	if m.pattern == nil {
		return 0
	}
	return m.length + 1
}
