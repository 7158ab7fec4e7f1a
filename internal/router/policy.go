// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"slices"
	"strings"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

// policy is an entry of the table, or stands in for one and admits nobody.
type policy struct {
	routetable.Policy
	name string
	// listed is set for an entry.
	listed bool
}

func (p *policy) addTo(t *table) { t.policies[p.name] = p }

// resolve returns the policies that some lists refer to.
func (t *table) resolve(lists ...[]routetable.PolicyRef) (policies []*policy) {
	for _, refs := range lists {
		for _, ref := range refs {
			p := t.policies[ref.Name]
			if p == nil || ref.Shut {
				p = &policy{name: ref.Name}
			}
			policies = append(policies, p)
		}
	}
	return policies
}

// policiesNow returns those that an open request or connection has to pass. first is the match that admitted it, with the
// policies before. current, which may be nil, is the match that it would get now, with the policies after.
//
// Unless its rule is still there, it stays under that rule's policies. It outlives its route, but not its caller's grant.
func (r *Router) policiesNow(first, current *match, before, after []*policy) []*policy {
	if current != nil && current.route.name == first.route.name && current.order == first.order && current.key == first.key {
		return after
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, p := range before {
		if latest := r.table.policies[p.name]; latest != nil && p.listed {
			p = latest
		}
		after = append(after, p)
	}
	return after
}

// refusedBy returns the name of the first of policies that does not admit the caller, or "".
func (c *caller) refusedBy(policies []*policy) string {
	for _, p := range policies {
		if !c.admittedBy(p) {
			return p.name
		}
	}
	return ""
}

func (c *caller) admittedBy(p *policy) bool {
	return c != nil && (slices.ContainsFunc(p.Users, c.isUser) || slices.ContainsFunc(p.Capabilities, c.holds) ||
		slices.ContainsFunc(p.Tags, func(tag string) bool { return slices.Contains(c.tags, tag) }))
}

func (c *caller) isUser(pattern string) bool {
	suffix, wild := strings.CutPrefix(pattern, "*")
	return c.login != "" && (c.login == pattern || (wild && strings.HasSuffix(c.login, suffix)))
}

func (c *caller) holds(capability routetable.Capability) bool {
	grants, held := c.capabilities[capability.Name]
	return held && (len(capability.Match) == 0 || slices.ContainsFunc(grants, func(g grant) bool {
		for name, value := range capability.Match {
			if !slices.Contains(g.fields[name], value) {
				return false
			}
		}
		return true
	}))
}
