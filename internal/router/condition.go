// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

// question is what routing needs to know of a request. For a TCP or TLS connection it has only the host.
type question struct {
	host string
	// path is canonical, and spelt is as the client sent it.
	path, spelt string
	request     *http.Request
	// query is parsed when it is first needed.
	query     url.Values
	malformed error
}

func (q *question) parameter(name string) []string {
	if q.query == nil {
		q.query, q.malformed = url.ParseQuery(q.request.URL.RawQuery)
	}
	return q.query[name]
}

func (q *question) header(name string) []string {
	if name == "Host" {
		return []string{q.request.Host}
	}
	return q.request.Header[name]
}

// condition is a routetable.Match, compiled.
type condition struct {
	// key is the exact path, or the prefix with no slash at its end. For a pattern it is the directory that all of its
	// matches are in.
	key   string
	exact bool
	// pattern and anyCase are nil unless the path is a regular expression.
	pattern, anyCase *regexp.Regexp
	// length is that of the path as it was written.
	length         int
	method         string
	headers, query []field
}

type field struct {
	name, value string
	pattern     *regexp.Regexp
}

func (f field) accepts(value string) bool {
	if f.pattern != nil {
		return f.pattern.MatchString(value)
	}
	return value == f.value
}

func whole(pattern string) (*regexp.Regexp, error) { return regexp.Compile(`^(?:` + pattern + `)$`) }

func newCondition(from routetable.Match) (c condition, err error) {
	c.method, c.length = from.Method, len(from.Path)
	switch from.PathKind {
	case routetable.PathExact:
		c.key, c.exact = canonical(from.Path), true
	case routetable.PathPrefix:
		c.key = strings.TrimRight(canonical(from.Path), "/")
	case routetable.PathRegexp:
		if bare, err := regexp.Compile(strings.TrimPrefix(from.Path, "^")); err == nil {
			literal, _ := bare.LiteralPrefix()
			c.key = literal[:max(strings.LastIndexByte(literal, '/'), 0)]
		}
		if c.pattern, err = whole(from.Path); err != nil {
			return c, err
		}
		if c.anyCase, err = whole("(?i)" + from.Path); err != nil {
			return c, err
		}
	}
	if c.headers, err = newFields(from.Headers, http.CanonicalHeaderKey); err != nil {
		return c, err
	}
	c.query, err = newFields(from.Query, strings.Clone)
	return c, err
}

func newFields(from []routetable.Field, spell func(string) string) (fields []field, err error) {
	for _, declared := range from {
		f := field{name: spell(declared.Name), value: declared.Value}
		if declared.Regexp {
			if f.pattern, err = whole(declared.Value); err != nil {
				return nil, err
			}
		}
		fields = append(fields, f)
	}
	return fields, nil
}

// holds reports whether a request meets the condition. A repeated header counts as one list, and of a repeated query
// parameter the first counts.
func (c *condition) holds(q *question) bool {
	if q.request == nil {
		return true
	}
	if !c.covers(q.path, c.key, c.pattern) || (c.method != "" && c.method != q.request.Method) {
		return false
	}
	for _, f := range c.headers {
		if values := q.header(f.name); len(values) == 0 || !f.accepts(strings.Join(values, ",")) {
			return false
		}
	}
	for _, f := range c.query {
		if values := q.parameter(f.name); len(values) == 0 || !f.accepts(values[0]) {
			return false
		}
	}
	return true
}

func (c *condition) covers(path, key string, pattern *regexp.Regexp) bool {
	switch {
	case pattern != nil:
		return pattern.MatchString(path)
	case c.exact:
		return path == key
	}
	return strings.HasPrefix(path, key) && (len(path) == len(key) || path[len(key)] == '/')
}

// coversLoosely is covers for a loose reading of a path. key is the condition's own key, read the same way.
func (c *condition) coversLoosely(reading, key string) bool {
	return c.covers(reading, key, c.anyCase) || (c.anyCase != nil && c.anyCase.MatchString(reading+"/"))
}

// mayHold reports whether a backend could take a request to meet the condition. reading is one of the loose readings of
// its path, and key is the condition's own key, read the same way.
func (c *condition) mayHold(q *question, reading, key string) bool {
	if !c.coversLoosely(reading, key) && (c.anyCase == nil || !c.anyCase.MatchString(q.path)) {
		return false
	}
	// Most servers answer HEAD with the handler of GET.
	method := q.request.Method
	if c.method != "" && !strings.EqualFold(c.method, method) && (c.method != http.MethodGet || method != http.MethodHead) {
		return false
	}
	anyValue := func(f field, values []string) bool {
		return len(values) > 0 && (slices.ContainsFunc(values, f.accepts) || f.accepts(strings.Join(values, ",")))
	}
	return !slices.ContainsFunc(c.headers, func(f field) bool { return !anyValue(f, q.header(f.name)) }) &&
		!slices.ContainsFunc(c.query, func(f field) bool { return !anyValue(f, q.parameter(f.name)) && q.malformed == nil })
}
