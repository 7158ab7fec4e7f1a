// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"slices"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

// stakes is what other readings of a request put at stake.
type stakes struct {
	// guarded is set if any rule for the host has a policy of its own.
	guarded bool
	// ambiguous is set if there is no telling where a backend would take the path to lead.
	ambiguous bool
	// policies are those of the rules that the request was not given to, but that a backend could take it to be for.
	policies []routetable.PolicyRef
}

// weigh adds the policies of each guarded match that may hold for a request, and that counts for that reading of its path.
func (s *stakes) weigh(t *table, listener string, q *question, counts func(m *match, reading string) bool) {
	var readings []string
	for h, deep := range t.hostsFor(listener, q.host) {
		if len(h.guarded) > 0 && readings == nil {
			var ambiguous bool
			readings, ambiguous = looseReadings(q.path)
			s.guarded, s.ambiguous = true, s.ambiguous || ambiguous
		}
		for _, reading := range readings {
			for directory := range h.directories(reading) {
				for _, m := range h.guarded[directory] {
					if (!deep || !m.oneLabel) && m.mayHold(q, reading, directory) && counts(m, reading) {
						s.policies = append(s.policies, m.rule.Policies...)
					}
				}
			}
		}
	}
}

// stakesOf returns the stakes of a request for which winner takes precedence.
func (t *table) stakesOf(listener string, q *question, winner *match) (s stakes) {
	s.weigh(t, listener, q, func(m *match, reading string) bool {
		if m.rule == winner.rule || !m.holds(q) {
			return m.rule != winner.rule
		}
		// A more specific rule may open a part of a protected one, if it does so however the path is read. A pattern ranks by
		// its literal start, so it can lose to a prefix that says less.
		key, _ := loosen(winner.key)
		return !winner.coversLoosely(reading, key) || (m.pattern != nil && winner.pattern == nil && !winner.exact && m.length > len(winner.key))
	})
	return s
}

// weighRewrite adds what is at stake when a backend is asked for another path. fixed is the start of that path, which the
// route's author chose. If that is protected itself, they meant to open it.
func (s *stakes) weighRewrite(t *table, listener string, q question, backend, path, fixed string) {
	q.path = canonical(path)
	s.weigh(t, listener, &q, func(m *match, _ string) bool {
		return !m.covers(canonical(fixed), m.key, m.pattern) &&
			slices.ContainsFunc(m.rule.Targets, func(target routetable.Target) bool { return target.Backend == backend })
	})
}
