// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"iter"
	"slices"
	"strings"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

// hostKey is a hostname, which may be a wildcard or empty, on one listener.
type hostKey struct{ listener, hostname string }

// host has the matches of one hostKey by their keys, so that the time to find one does not depend on how many there are.
type host struct {
	exact, prefixes shelves
	// guarded has the matches of the rules with a policy of their own, by the loose reading of their keys.
	guarded shelves
	// longest is at least the length of each key. It keeps a long path from costing more than a short one.
	longest int
	// certificates are those of the routes, oldest first.
	certificates []siteCertificate
	placements   int
}

type siteCertificate struct {
	route *route
	name  string
}

// shelves holds matches by a key, in order of precedence.
type shelves map[string][]*match

func (s *shelves) add(key string, m *match) {
	if *s == nil {
		*s = shelves{}
	}
	at, _ := slices.BinarySearchFunc((*s)[key], m, precedence)
	(*s)[key] = slices.Insert((*s)[key], at, m)
}

func (s shelves) remove(key string, m *match) {
	if rest := slices.DeleteFunc(s[key], func(other *match) bool { return other == m }); len(rest) > 0 {
		s[key] = rest
	} else {
		delete(s, key)
	}
}

func (h *host) shelvesOf(m *match) *shelves {
	if m.exact {
		return &h.exact
	}
	return &h.prefixes
}

func (h *host) add(r *route, placed placement) {
	h.placements++
	for _, m := range placed.matches {
		h.shelvesOf(m).add(m.key, m)
		h.longest = max(h.longest, len(m.key))
		if len(m.rule.Policies) > 0 {
			key, _ := loosen(m.key)
			h.guarded.add(key, m)
			h.longest = max(h.longest, len(key))
		}
	}
	if placed.certificate != "" {
		h.certificates = append(h.certificates, siteCertificate{r, placed.certificate})
		slices.SortStableFunc(h.certificates, func(a, b siteCertificate) int { return a.route.compare(b.route) })
	}
}

// remove reports whether the host has nothing left.
func (h *host) remove(r *route, placed placement) (empty bool) {
	h.placements--
	for _, m := range placed.matches {
		h.shelvesOf(m).remove(m.key, m)
		if len(m.rule.Policies) > 0 {
			key, _ := loosen(m.key)
			h.guarded.remove(key, m)
		}
	}
	h.certificates = slices.DeleteFunc(h.certificates, func(c siteCertificate) bool { return c.route == r })
	return h.placements == 0
}

// directories yields path and each directory above it, down to "". It skips those that are longer than any key.
func (h *host) directories(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for len(path) > h.longest || yield(path) {
			if path == "" {
				return
			}
			path = path[:max(strings.LastIndexByte(path, '/'), 0)]
		}
	}
}

// hostsFor yields the hosts of a listener that cover a hostname, the most specific first, and for each whether its * stands
// for more than one label.
func (t *table) hostsFor(listener, hostname string) iter.Seq2[*host, bool] {
	return func(yield func(*host, bool) bool) {
		for pattern := range routetable.Patterns(hostname) {
			if h := t.hosts[hostKey{listener, pattern}]; h != nil && !yield(h, pattern != "" && strings.Count(pattern, ".") < strings.Count(hostname, ".")) {
				return
			}
		}
	}
}

// find returns the match that takes precedence for a request, or nil.
func (t *table) find(listener string, q *question) *match {
	for h, deep := range t.hostsFor(listener, q.host) {
		if m := first(h.exact[q.path], q, deep); m != nil {
			return m
		}
		for directory := range h.directories(q.path) {
			if m := first(h.prefixes[directory], q, deep); m != nil {
				return m
			}
		}
	}
	return nil
}

func first(matches []*match, q *question, deep bool) *match {
	for _, m := range matches {
		if (!deep || !m.oneLabel) && m.holds(q) {
			return m
		}
	}
	return nil
}

// siteCertificates returns the names of the certificates that routes bring for a hostname. A wildcard's does not count for a
// hostname that has routes of its own, which may be another tenant's.
func (t *table) siteCertificates(listener, hostname string) (names []string) {
	for h := range t.hostsFor(listener, hostname) {
		for _, c := range h.certificates {
			names = append(names, c.name)
		}
		break
	}
	return names
}
