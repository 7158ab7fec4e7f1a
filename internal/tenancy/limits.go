// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package tenancy turns ProxyGroupPolicies into one ValidatingAdmissionPolicy. It holds no client.
package tenancy

import (
	"fmt"
	"slices"
	"strings"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/names"
)

// Limits is what all the ProxyGroupPolicies of one namespace allow, combined.
type Limits struct {
	ingress, egress, tags, classes, funnel, singles allowance
}

// allowance is a sorted list of allowed names. It is nil if no policy sets the field, which allows everything.
type allowance []string

const wildcard = string(proxyv1alpha1.AnyName)

func allow[T ~string](a allowance, more *[]T) allowance {
	if more == nil {
		return a
	}
	a = append(allowance{}, a...)
	for _, name := range *more {
		a = append(a, strings.ToLower(string(name)))
	}
	slices.Sort(a)
	return slices.Compact(a)
}

func allowIf(a allowance, allowed *bool) allowance {
	switch {
	case allowed == nil:
		return a
	case *allowed:
		return allowance{wildcard}
	}
	return append(allowance{}, a...)
}

func (a allowance) unlimited() bool { return a == nil || slices.Contains(a, wildcard) }

// String returns the list as the admission policy holds it.
func (a allowance) String() string {
	if a.unlimited() {
		return wildcard
	}
	return strings.Join(a, ", ")
}

// With returns l, widened by one more policy.
func (l Limits) With(spec *proxyv1alpha1.ProxyGroupPolicySpec) Limits {
	return Limits{
		ingress: allow(l.ingress, &spec.Ingress),
		egress:  allow(l.egress, &spec.Egress),
		tags:    allow(l.tags, spec.Tags),
		classes: allow(l.classes, spec.ProxyClasses),
		funnel:  allowIf(l.funnel, spec.Funnel),
		singles: allowIf(l.singles, spec.SingleProxies),
	}
}

// String describes the limits to a user.
func (l Limits) String() string {
	text := fmt.Sprintf("ingress groups [%s], egress groups [%s]", l.ingress, l.egress)
	if !l.tags.unlimited() {
		text += fmt.Sprintf(", tags [%s]", l.tags)
	}
	if !l.classes.unlimited() {
		text += fmt.Sprintf(", classes [%s]", l.classes)
	}
	if !l.funnel.unlimited() {
		text += ", no Funnel"
	}
	if !l.singles.unlimited() {
		text += ", no single proxies"
	}
	return text
}

// Digest identifies the limits. The admission policy includes it in its message when it denies a Probe.
func (l Limits) Digest() string { return names.Digest(l.String()) }

// literal returns the limits as a CEL map. Values from users are quoted, so that they cannot inject CEL.
func (l Limits) literal() string {
	return fmt.Sprintf(`{"ingress": %q, "egress": %q, "tags": %q, "classes": %q, "funnel": %q, "singles": %q, "digest": %q}`,
		l.ingress, l.egress, l.tags, l.classes, l.funnel, l.singles, l.Digest())
}
