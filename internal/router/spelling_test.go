// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

var parameters, padding = regexp.MustCompile(`;[^/]*`), regexp.MustCompile(`([^/. ])[. ]+(/|$)`)

// habits are what one backend or another does to a path. A backend may have any of them, in any order.
var habits = []func(string) string{
	path.Clean,
	strings.ToLower,
	func(p string) string { return strings.ReplaceAll(p, `\`, "/") },
	func(p string) string { return parameters.ReplaceAllString(p, "") },
	func(p string) string { return padding.ReplaceAllString(p, "$1$2") },
	func(p string) string { return p[:strings.IndexAny(p+"?", "?#\x00")] },
	func(p string) string {
		if decoded, err := url.PathUnescape(p); err == nil {
			return decoded
		}
		return p
	},
}

// leadsTo returns the steps by which some backend would read a path as one under a directory, or nil.
func leadsTo(directory, spelt string, seen map[string]bool) []string {
	if strings.HasPrefix(spelt+"/", directory+"/") {
		return []string{spelt}
	}
	seen[spelt] = true
	for _, habit := range habits {
		if next := habit(spelt); !seen[next] && len(seen) < 2000 {
			if steps := leadsTo(directory, next, seen); steps != nil {
				return append([]string{spelt}, steps...)
			}
		}
	}
	return nil
}

// checkSpelling fails if a caller whom no policy admits would get a path through to a backend that takes it for a protected one.
func checkSpelling(t rapid.TB, spelt string) {
	loaded := tableOf(t, map[string]*routetable.Route{"web": siteOf("",
		routetable.Rule{Matches: []routetable.Match{{Path: "/a/admin"}}, Policies: []routetable.PolicyRef{{Name: "admin"}}}, routetable.Rule{},
	)})
	q := &question{path: canonical(spelt), request: &http.Request{}}
	m := loaded.find("web", q)
	if at := loaded.stakesOf("web", q, m); len(m.policies) == 0 && len(at.policies) == 0 && !at.ambiguous {
		if steps := leadsTo("/a/admin", spelt, map[string]bool{}); steps != nil {
			t.Fatal("the open rule took a path that a backend may read as a protected one:", strings.Join(steps, " -> "))
		}
	}
}

var fragments = []string{
	"/", "/", "/a", "/admin", "a", "admin", "ADMIN", "%61dmin", "x", ".", "..", "%2e", "%252e", "%2F", "%252f", `\`, "%5c", ";", "%3B", "%3F", "%23", "%20", "%00", "%", "%25",
}

func TestNoSpellingPassesAPolicy(t *testing.T) {
	noise := rapid.SliceOfN(rapid.SampledFrom(fragments), 0, 3)
	rapid.Check(t, func(t *rapid.T) {
		for range 100 {
			gap := func() string { return strings.Join(noise.Draw(t, "noise"), "") }
			checkSpelling(t, "/"+gap()+"a"+gap()+"/"+gap()+"admin"+gap())
		}
	})
}

func FuzzSpelling(f *testing.F) {
	for _, fragment := range fragments {
		f.Add("a/" + fragment + "/admin" + fragment)
	}
	f.Fuzz(func(t *testing.T, spelt string) {
		spelt, _, _ = strings.Cut(spelt, "?")
		checkSpelling(t, "/"+spelt)
	})
}
