// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

func tableOf(t rapid.TB, routes map[string]*routetable.Route) *table {
	loaded := newTable()
	for name, from := range routes {
		r, err := newRoute(name, from)
		if err != nil {
			t.Fatal(err)
		}
		r.addTo(&loaded)
	}
	return &loaded
}

func siteOf(hostname string, rules ...routetable.Rule) *routetable.Route {
	return &routetable.Route{Sites: []routetable.Site{{Attachments: []routetable.Attachment{{Listener: "web", Hostnames: []string{hostname}}}, Rules: rules}}}
}

// candidate is one rule with one match, as the naive reference sees it.
type candidate struct {
	routetable.Match
	route, hostname string
	created         int64
	order           int
}

func (c candidate) matches(in *http.Request) bool {
	has := func(fields []routetable.Field, get func(string) string) bool {
		return !slices.ContainsFunc(fields, func(f routetable.Field) bool { return get(f.Name) != f.Value })
	}
	host := c.hostname == "" || c.hostname == in.Host || (c.hostname[0] == '*' && strings.HasSuffix(in.Host, c.hostname[1:]))
	path := c.Path == in.URL.Path || (c.PathKind == routetable.PathPrefix && strings.HasPrefix(in.URL.Path+"/", strings.TrimSuffix(c.Path, "/")+"/"))
	return host && path && (c.Method == "" || c.Method == in.Method) && has(c.Headers, in.Header.Get) && has(c.Query, in.URL.Query().Get)
}

// rank lists Gateway API's criteria in its order. More is better.
func (c candidate) rank() []int {
	one := map[bool]int{true: 1}
	return []int{
		one[c.hostname != "" && c.hostname[0] != '*'], len(c.hostname), one[c.PathKind == routetable.PathExact], len(strings.TrimSuffix(c.Path, "/")),
		one[c.Method != ""], len(c.Headers), len(c.Query), -int(c.created), -int(c.route[0]), -c.order,
	}
}

func TestPrecedenceAgreesWithANaiveReference(t *testing.T) {
	paths := rapid.SampledFrom([]string{"/", "/a", "/a/", "/ab", "/a/b", "/a/b/c"})
	fields := rapid.SliceOfNDistinct(rapid.Custom(func(t *rapid.T) routetable.Field {
		return routetable.Field{Name: rapid.SampledFrom([]string{"x", "y"}).Draw(t, "name"), Value: "1"}
	}), 0, 2, rapid.ID)

	rapid.Check(t, func(t *rapid.T) {
		loaded, candidates := newTable(), map[string][]candidate{}
		name := rapid.SampledFrom([]string{"a", "b", "c", "d", "e"})
		t.Repeat(map[string]func(*rapid.T){
			"set": func(t *rapid.T) {
				c := candidate{route: name.Draw(t, "route"), created: rapid.Int64Range(0, 1).Draw(t, "created")}
				c.hostname = rapid.SampledFrom([]string{"", "*.example", "*.corp.example", "a.corp.example"}).Draw(t, "hostname")
				from := siteOf(c.hostname)
				from.Created, candidates[c.route] = c.created, nil
				for c.order = range rapid.IntRange(1, 4).Draw(t, "rules") {
					c.Match = routetable.Match{
						Path: paths.Draw(t, "path"), PathKind: rapid.SampledFrom([]routetable.PathKind{routetable.PathPrefix, routetable.PathExact}).Draw(t, "kind"),
						Method: rapid.SampledFrom([]string{"", "GET"}).Draw(t, "method"), Headers: fields.Draw(t, "headers"), Query: fields.Draw(t, "query"),
					}
					candidates[c.route] = append(candidates[c.route], c)
					from.Sites[0].Rules = append(from.Sites[0].Rules, routetable.Rule{Matches: []routetable.Match{c.Match}})
				}
				r, _ := newRoute(c.route, from)
				r.addTo(&loaded)
			},
			"remove": func(t *rapid.T) {
				gone := name.Draw(t, "route")
				loaded.remove(gone)
				delete(candidates, gone)
			},
			"": func(t *rapid.T) {
				for range 8 {
					in := &http.Request{
						Method: rapid.SampledFrom([]string{"GET", "PUT"}).Draw(t, "method"), Header: http.Header{},
						Host: rapid.SampledFrom([]string{"a.corp.example", "x.a.corp.example", "corp.example", "other"}).Draw(t, "host"),
						URL:  &url.URL{Path: paths.Draw(t, "path"), RawQuery: rapid.SampledFrom([]string{"x=1&y=1", "x=1", "y=2"}).Draw(t, "query")},
					}
					for _, f := range fields.Draw(t, "headers") {
						in.Header.Set(f.Name, f.Value)
					}

					var got, want string
					matching := slices.DeleteFunc(slices.Concat(slices.Collect(maps.Values(candidates))...), func(c candidate) bool { return !c.matches(in) })
					if len(matching) > 0 {
						best := slices.MaxFunc(matching, func(a, b candidate) int { return slices.Compare(a.rank(), b.rank()) })
						want = fmt.Sprint(best.route, best.order)
					}
					if m := loaded.find("web", &question{host: in.Host, path: in.URL.Path, request: in}); m != nil {
						got = fmt.Sprint(m.route.name, m.order-1)
					}
					if got != want {
						t.Fatalf("%s %s%s %v went to %q, not to %q", in.Method, in.Host, in.URL, in.Header, got, want)
					}
				}
			},
		})
	})
}

// crowd returns a table of routes, half by hostname and half by path, and a question for the last of each half.
func crowd(t testing.TB, routes int) (*table, [2]*question) {
	all, questions := map[string]*routetable.Route{}, [2]*question{}
	for i := range routes {
		q := &question{host: "shop.corp.example", path: fmt.Sprintf("/app-%04d/x", i), request: &http.Request{}}
		if i%2 == 0 {
			q.host = fmt.Sprintf("app-%04d.corp.example", i)
		}
		all[fmt.Sprint(i)], questions[i%2] = siteOf(q.host, routetable.Rule{Matches: []routetable.Match{{Path: strings.TrimSuffix(q.path, "/x")}}}), q
	}
	return tableOf(t, all), questions
}

func TestMatchingAllocatesNothing(t *testing.T) {
	loaded, questions := crowd(t, 5000)
	if allocations := testing.AllocsPerRun(100, func() {
		if loaded.find("web", questions[0]) == nil || loaded.find("web", questions[1]) == nil {
			t.Error("a route was not found")
		}
	}); allocations > 0 {
		t.Errorf("two matches made %v allocations", allocations)
	}
}

func BenchmarkMatch(b *testing.B) {
	for _, routes := range []int{10, 5000} {
		b.Run(fmt.Sprint(routes), func(b *testing.B) {
			loaded, questions := crowd(b, routes)
			for i := 0; b.Loop(); i++ {
				loaded.find("web", questions[i%2])
			}
		})
	}
}
