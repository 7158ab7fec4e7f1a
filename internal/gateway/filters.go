// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

// framingHeaders describe the connection or the length of a message, which is the router's business.
var framingHeaders = []string{"Connection", "Content-Length", "Transfer-Encoding", "Upgrade", "Trailer"}

func grpcFilter(from gatewayv1.GRPCRouteFilter) gatewayv1.HTTPRouteFilter {
	return gatewayv1.HTTPRouteFilter{
		Type: gatewayv1.HTTPRouteFilterType(from.Type), RequestMirror: from.RequestMirror, ExtensionRef: from.ExtensionRef,
		RequestHeaderModifier: from.RequestHeaderModifier, ResponseHeaderModifier: from.ResponseHeaderModifier,
	}
}

// filters translates the filters of a rule, or of one of its backends. The schema lets only a mirror repeat.
func (r *route) filters(rule *namedRule, from []gatewayv1.HTTPRouteFilter, dialect routetable.Dialect) (filters routetable.Filters) {
	for _, filter := range from {
		switch {
		case filter.RequestHeaderModifier != nil:
			filters.Request = rule.headerEdits(filter.RequestHeaderModifier, true)
		case filter.ResponseHeaderModifier != nil:
			filters.Response = rule.headerEdits(filter.ResponseHeaderModifier, false)
		case filter.RequestRedirect != nil:
			to := filter.RequestRedirect
			filters.Redirect = &routetable.Redirect{
				Code: ptr.Deref(to.StatusCode, http.StatusFound), Scheme: ptr.Deref(to.Scheme, ""), Hostname: string(ptr.Deref(to.Hostname, "")),
				Port: uint16(ptr.Deref(to.Port, 0)), Path: pathEdit(to.Path),
			}
		case filter.URLRewrite != nil:
			filters.Rewrite = &routetable.Rewrite{Hostname: string(ptr.Deref(filter.URLRewrite.Hostname, "")), Path: pathEdit(filter.URLRewrite.Path)}
		case filter.RequestMirror != nil:
			// A mirror that cannot be resolved is left out, and the request goes on.
			if target := r.target(gatewayv1.BackendRef{BackendObjectReference: filter.RequestMirror.BackendRef}, dialect); target.Backend != "" {
				filters.Mirrors = append(filters.Mirrors, routetable.Mirror{Target: target, Share: shareOf(filter.RequestMirror)})
			}
		case filter.CORS != nil:
			filters.CORS = cors(filter.CORS)
		case filter.Type == gatewayv1.HTTPRouteFilterExternalAuth:
			rule.fail(fmt.Errorf("the filter %s is not supported; use an AccessPolicy", filter.Type))
		default:
			rule.fail(fmt.Errorf("the filter %s is not supported; remove it", filter.Type))
		}
	}
	return filters
}

func (rule *namedRule) headerEdits(from *gatewayv1.HTTPHeaderFilter, ofRequest bool) routetable.Headers {
	checkName := func(name string) {
		switch {
		case ofRequest && routetable.IsIdentityHeader(name):
			rule.fail(fmt.Errorf("only the router sets the header %s; remove it from the filter", name))
		case slices.ContainsFunc(framingHeaders, func(framing string) bool { return strings.EqualFold(framing, name) }):
			rule.fail(fmt.Errorf("the router manages the header %s; remove it from the filter", name))
		}
	}
	convert := func(header gatewayv1.HTTPHeader) routetable.Header {
		checkName(string(header.Name))
		value := strings.TrimSpace(header.Value) // A block of YAML ends in a line break.
		if !httpguts.ValidHeaderFieldValue(value) {
			rule.fail(fmt.Errorf("the value of the header %s has a line break or another control character", header.Name))
		}
		return routetable.Header{Name: string(header.Name), Value: value}
	}
	for _, name := range from.Remove {
		checkName(name)
	}
	return routetable.Headers{Set: convertAll(from.Set, convert), Add: convertAll(from.Add, convert), Remove: from.Remove}
}

func pathEdit(from *gatewayv1.HTTPPathModifier) routetable.PathEdit {
	switch {
	case from == nil:
		return routetable.PathEdit{}
	case from.Type == gatewayv1.PrefixMatchHTTPPathModifier:
		return routetable.PathEdit{Replaces: routetable.MatchedPrefix, With: ptr.Deref(from.ReplacePrefixMatch, "")}
	}
	return routetable.PathEdit{Replaces: routetable.WholePath, With: ptr.Deref(from.ReplaceFullPath, "")}
}

func shareOf(mirror *gatewayv1.HTTPRequestMirrorFilter) float64 {
	fraction := ptr.Deref(mirror.Fraction, gatewayv1.Fraction{Numerator: ptr.Deref(mirror.Percent, 100)})
	return float64(fraction.Numerator) / float64(max(ptr.Deref(fraction.Denominator, 100), 1))
}

func texts[T ~string](from []T) []string {
	return convertAll(from, func(text T) string { return string(text) })
}

func cors(from *gatewayv1.HTTPCORSFilter) *routetable.CORS {
	return &routetable.CORS{
		Origins: texts(from.AllowOrigins), Methods: texts(from.AllowMethods), Headers: texts(from.AllowHeaders), Expose: texts(from.ExposeHeaders),
		Credentials: ptr.Deref(from.AllowCredentials, false), MaxAge: from.MaxAge,
	}
}
