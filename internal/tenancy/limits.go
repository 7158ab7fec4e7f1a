// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package tenancy turns ProxyGroupPolicies into one ValidatingAdmissionPolicy, and divides a ProxyGroup among
// namespaces. It holds no client.
package tenancy

import (
	"fmt"
	"path"
	"slices"
	"strings"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/names"
)

// Limits is what all the ProxyGroupPolicies of one namespace allow, combined.
type Limits struct {
	ingress, egress, tags, classes, funnel, singles, hostnames allowance
	// maxRoutes is nil if no policy sets it. The group writers enforce it, and the admission policy does not.
	maxRoutes *int32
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

// allowHostnames is allow for patterns. A full MagicDNS name means its first label, as it does in an annotation.
func allowHostnames(a allowance, patterns *[]proxyv1alpha1.HostnamePattern) allowance {
	if patterns == nil {
		return a
	}
	short := make([]string, len(*patterns))
	for i, pattern := range *patterns {
		short[i] = strings.ToLower(string(pattern))
		if strings.HasSuffix(short[i], ".ts.net") {
			short[i], _, _ = strings.Cut(short[i], ".")
		}
	}
	return allow(a, &short)
}

func highest(a, b *int32) *int32 {
	if a == nil || (b != nil && *b > *a) {
		return b
	}
	return a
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
		ingress:   allow(l.ingress, &spec.Ingress),
		egress:    allow(l.egress, &spec.Egress),
		tags:      allow(l.tags, spec.Tags),
		classes:   allow(l.classes, spec.ProxyClasses),
		funnel:    allowIf(l.funnel, spec.Funnel),
		singles:   allowIf(l.singles, spec.SingleProxies),
		hostnames: allowHostnames(l.hostnames, spec.Hostnames),
		maxRoutes: highest(l.maxRoutes, spec.MaxRoutes),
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
	if !l.hostnames.unlimited() {
		text += fmt.Sprintf(", hostnames [%s]", l.hostnames)
	}
	if l.maxRoutes != nil {
		text += fmt.Sprintf(", %d routes on each group", *l.maxRoutes)
	}
	return text
}

// Digest identifies the limits. The admission policy includes it in its message when it denies a Probe.
func (l Limits) Digest() string { return names.Digest(l.String()) }

// literal returns the limits as a CEL map. Values from users are quoted, so that they cannot inject CEL.
func (l Limits) literal() string {
	return fmt.Sprintf(`{"ingress": %q, "egress": %q, "tags": %q, "classes": %q, "funnel": %q, "singles": %q, "hostnames": %q, "digest": %q}`,
		l.ingress, l.egress, l.tags, l.classes, l.funnel, l.singles, l.hostnames, l.Digest())
}

// LimitsOf returns what the policies of one namespace allow. With none, that is everything.
func LimitsOf(policies []*proxyv1alpha1.ProxyGroupPolicy) Limits {
	var limits Limits
	for _, policy := range policies {
		limits = limits.With(&policy.Spec)
	}
	return limits
}

// CheckIngressGroup returns an error unless the namespace may use an ingress group.
func (l Limits) CheckIngressGroup(name string) error {
	if l.ingress.unlimited() || slices.Contains(l.ingress, name) {
		return nil
	}
	return fmt.Errorf("the namespace's ProxyGroupPolicies do not allow ProxyGroup %q; they allow [%s]", name, l.ingress)
}

// CheckDomain returns an error unless the namespace may serve a hostname on a Gateway. An empty one means every host. A
// wildcard needs a pattern with a * in the same place.
func (l Limits) CheckDomain(hostname string) error {
	name := hostname
	if strings.HasSuffix(name, ".ts.net") {
		name, _, _ = strings.Cut(name, ".")
	}
	if l.hostnames.unlimited() || (name != "" && slices.ContainsFunc(l.hostnames, func(pattern string) bool {
		// The * of a path stops at a slash, as that of a pattern does at a dot. The schema allows no other special character.
		matched, _ := path.Match(strings.ReplaceAll(pattern, ".", "/"), strings.ReplaceAll(name, ".", "/"))
		return matched
	})) {
		return nil
	}
	if hostname == "" {
		return fmt.Errorf("the namespace's ProxyGroupPolicies do not allow every hostname; set one that matches [%s]", l.hostnames)
	}
	return fmt.Errorf("the namespace's ProxyGroupPolicies do not allow the hostname %q; choose one that matches [%s]", hostname, l.hostnames)
}
