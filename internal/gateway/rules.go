// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

// maxInstructions limits the program of a regular expression, and with it the time and memory of a match.
const maxInstructions = 2000

var errSessions = errors.New("sessionPersistence is not supported; remove it")

func (r *route) httpRule(from gatewayv1.HTTPRouteRule) namedRule {
	rule := namedRule{name: from.Name}
	rule.setMatches(convertAll(from.Matches, httpMatch))
	rule.Filters = r.filters(&rule, from.Filters, routetable.HTTP1)
	for _, ref := range from.BackendRefs {
		target := r.target(ref.BackendRef, routetable.HTTP1)
		target.Filters = r.filters(&rule, ref.Filters, routetable.HTTP1)
		rule.Targets = append(rule.Targets, target)
	}
	if limits := from.Timeouts; limits != nil {
		rule.Timeouts = routetable.Timeouts{Request: duration(limits.Request), Attempt: duration(limits.BackendRequest)}
	}
	if retry := from.Retry; retry != nil {
		const maxAttempts, defaultBackoff = 10, gatewayv1.Duration("25ms")
		rule.Retry = routetable.Retry{
			Attempts: min(max(ptr.Deref(retry.Attempts, 1), 0), maxAttempts), Backoff: duration(cmp.Or(retry.Backoff, new(defaultBackoff))),
			Codes: convertAll(retry.Codes, func(code gatewayv1.HTTPRouteRetryStatusCode) int { return int(code) }),
		}
	}
	if from.SessionPersistence != nil {
		rule.fail(errSessions)
	}
	return rule
}

func (r *route) grpcRule(from gatewayv1.GRPCRouteRule) namedRule {
	rule := namedRule{name: from.Name}
	rule.setMatches(convertAll(from.Matches, grpcMatch))
	rule.Filters = r.filters(&rule, convertAll(from.Filters, grpcFilter), routetable.H2C)
	for _, ref := range from.BackendRefs {
		target := r.target(ref.BackendRef, routetable.H2C)
		target.Filters = r.filters(&rule, convertAll(ref.Filters, grpcFilter), routetable.H2C)
		rule.Targets = append(rule.Targets, target)
	}
	if from.SessionPersistence != nil {
		rule.fail(errSessions)
	}
	return rule
}

func (r *route) tlsRule(from gatewayv1.TLSRouteRule) namedRule {
	return r.tcpRule(gatewayv1.TCPRouteRule(from))
}

func (r *route) tcpRule(from gatewayv1.TCPRouteRule) namedRule {
	rule := namedRule{name: from.Name}
	for _, ref := range from.BackendRefs {
		rule.Targets = append(rule.Targets, r.target(ref, routetable.HTTP1))
	}
	return rule
}

// fail notes the first reason why a rule cannot be served. err may be nil.
func (rule *namedRule) fail(err error) { rule.invalid = cmp.Or(rule.invalid, err) }

// duration returns zero for nil. The schema allows only what Go can parse.
func duration(text *gatewayv1.Duration) time.Duration {
	parsed, _ := time.ParseDuration(string(ptr.Deref(text, "")))
	return parsed
}

// setMatches keeps the matches that are valid.
func (rule *namedRule) setMatches(matches []routetable.Match) {
	for _, match := range matches {
		if err := checkMatch(match); err != nil {
			rule.fail(err)
			rule.dropped = append(rule.dropped, match)
		} else {
			rule.Matches = append(rule.Matches, match)
		}
	}
}

func checkMatch(match routetable.Match) error {
	var err error
	if match.PathKind == routetable.PathRegexp {
		err = checkRegexp(match.Path)
	}
	for _, f := range slices.Concat(match.Headers, match.Query) {
		if f.Regexp {
			err = cmp.Or(err, checkRegexp(f.Value))
		}
	}
	for _, f := range match.Headers {
		if routetable.IsIdentityHeader(f.Name) {
			err = cmp.Or(err, fmt.Errorf("the header %s is removed before a request is matched; use an AccessPolicy", f.Name))
		}
	}
	return err
}

func checkRegexp(pattern string) error {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err == nil {
		// The router anchors the pattern, and an unfinished \Q would swallow the anchor.
		_, err = syntax.Parse("(?:"+pattern+")", syntax.Perl)
	}
	if err != nil {
		return fmt.Errorf("%w; the syntax is RE2's, which has no lookahead and no backreferences", err)
	}
	if program, err := syntax.Compile(parsed.Simplify()); err != nil || len(program.Inst) > maxInstructions {
		return errors.New("a regular expression is too complex; repeat less in it")
	}
	return nil
}

func httpMatch(from gatewayv1.HTTPRouteMatch) routetable.Match {
	path := ptr.Deref(from.Path, gatewayv1.HTTPPathMatch{})
	match := routetable.Match{Path: ptr.Deref(path.Value, "/"), Method: string(ptr.Deref(from.Method, ""))}
	switch ptr.Deref(path.Type, gatewayv1.PathMatchPathPrefix) {
	case gatewayv1.PathMatchExact:
		match.PathKind = routetable.PathExact
	case gatewayv1.PathMatchRegularExpression:
		match.PathKind = routetable.PathRegexp
	}
	for _, header := range from.Headers {
		match.Headers = withHeader(match.Headers, string(header.Name), header.Value, ptr.Deref(header.Type, "") == gatewayv1.HeaderMatchRegularExpression)
	}
	for _, parameter := range from.QueryParams {
		match.Query = append(match.Query, routetable.Field{
			Name: string(parameter.Name), Value: parameter.Value, Regexp: ptr.Deref(parameter.Type, "") == gatewayv1.QueryParamMatchRegularExpression,
		})
	}
	return match
}

// withHeader adds a condition on a header. Of two whose names differ only in case, Gateway API counts the first.
func withHeader(fields []routetable.Field, name, value string, isRegexp bool) []routetable.Field {
	if slices.ContainsFunc(fields, func(f routetable.Field) bool { return strings.EqualFold(f.Name, name) }) {
		return fields
	}
	return append(fields, routetable.Field{Name: name, Value: value, Regexp: isRegexp})
}

// grpcMatch turns a method into its path, /service/method.
func grpcMatch(from gatewayv1.GRPCRouteMatch) routetable.Match {
	var match routetable.Match
	wanted := ptr.Deref(from.Method, gatewayv1.GRPCMethodMatch{})
	service, method := ptr.Deref(wanted.Service, ""), ptr.Deref(wanted.Method, "")
	switch {
	case ptr.Deref(wanted.Type, "") == gatewayv1.GRPCMethodMatchRegularExpression:
		part := func(pattern string) string {
			return "(?:" + cmp.Or(strings.TrimSuffix(strings.TrimPrefix(pattern, "^"), "$"), "[^/]+") + ")"
		}
		match.PathKind, match.Path = routetable.PathRegexp, "/"+part(service)+"/"+part(method)
	case method == "":
		match.Path = "/" + service
	case service == "":
		match.PathKind, match.Path = routetable.PathRegexp, "/[^/]+/"+regexp.QuoteMeta(method)
	default:
		match.PathKind, match.Path = routetable.PathExact, "/"+service+"/"+method
	}
	for _, header := range from.Headers {
		match.Headers = withHeader(match.Headers, string(header.Name), header.Value, ptr.Deref(header.Type, "") == gatewayv1.GRPCHeaderMatchRegularExpression)
	}
	return match
}
