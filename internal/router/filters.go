// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"cmp"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

// filters returns those of the rule, and then those of the target.
func (c *choice) filters() [2]*routetable.Filters {
	if c.target == nil {
		return [2]*routetable.Filters{&c.match.rule.Filters, {}}
	}
	return [2]*routetable.Filters{&c.match.rule.Filters, &c.target.Filters}
}

func (x *exchange) editRequest(out *http.Request) {
	for _, filters := range x.filters() {
		edit(out.Header, filters.Request)
		if filters.Rewrite != nil {
			out.Host = cmp.Or(filters.Rewrite.Hostname, out.Host)
		}
		// net/http keeps this header apart.
		if host := out.Header["Host"]; len(host) > 0 {
			out.Host = host[0]
			delete(out.Header, "Host")
		}
	}
}

func (x *exchange) editResponse(header http.Header) {
	for _, filters := range x.filters() {
		if filters.CORS != nil {
			allowOrigin(filters.CORS, x.in.Header, header)
		}
		edit(header, filters.Response)
	}
}

func edit(header http.Header, edits routetable.Headers) {
	for _, h := range edits.Set {
		header.Set(h.Name, h.Value)
	}
	for _, h := range edits.Add {
		header[http.CanonicalHeaderKey(h.Name)] = append(slices.Clip(header.Values(h.Name)), h.Value)
	}
	for _, name := range edits.Remove {
		header.Del(name)
	}
}

// rewrite returns the path to ask the backend for, and the start of it that does not come from the request.
func (c *choice) rewrite(q *question) (path, fixed string) {
	path = q.spelt
	for _, filters := range c.filters() {
		if filters.Rewrite != nil && filters.Rewrite.Path.Replaces != "" {
			path = c.match.editPath(q, filters.Rewrite.Path)
			fixed, _, _ = strings.Cut(filters.Rewrite.Path.With, "$")
		}
	}
	return path, fixed
}

// anyPath stands in for the pattern of a rule that has none, so that a reference to a group expands to nothing.
var anyPath = regexp.MustCompile(`^(?s:.*)$`)

// editPath returns the request's path, changed. What is not replaced stays as the client spelt it.
func (m *match) editPath(q *question, change routetable.PathEdit) string {
	path := q.spelt
	switch {
	case change.Replaces == routetable.MatchedPrefix:
		// The prefix may have been spelt otherwise, but it has as many segments.
		for range strings.Count(m.key, "/") {
			path = path[1:]
			path = path[strings.IndexByte(path+"/", '/'):]
		}
		if path != "" {
			change.With = strings.TrimRight(change.With, "/")
		}
		path = escape(change.With) + path
	case change.Replaces == routetable.Expansion:
		path = escape(cmp.Or(m.pattern, anyPath).ReplaceAllString(q.path, change.With))
	case change.Replaces != "":
		path = escape(change.With)
	}
	if !strings.HasPrefix(path, "/") {
		return "/" + path
	}
	return path
}

var defaultPorts = map[string]uint16{"http": 80, "https": 443}

// location returns where a redirect leads.
func (x *exchange) location(to *routetable.Redirect) string {
	if to.Location != "" {
		return to.Location
	}
	scheme := "http"
	if x.in.TLS != nil {
		scheme = "https"
	}
	scheme, number := cmp.Or(to.Scheme, scheme), cmp.Or(to.Port, defaultPorts[to.Scheme], x.port.number)
	authority := net.JoinHostPort(cmp.Or(to.Hostname, x.host), strconv.Itoa(int(number)))
	if number == defaultPorts[scheme] {
		authority = authority[:strings.LastIndexByte(authority, ':')]
	}
	location := scheme + "://" + authority + x.match.editPath(&x.question, to.Path)
	if query := x.in.URL.RawQuery; query != "" {
		location += "?" + query
	}
	return location
}
