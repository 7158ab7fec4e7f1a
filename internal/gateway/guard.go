// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
	"github.com/tailnet-operator/tailnet-operator/internal/validation"
)

// Guard is the AccessPolicies on one object.
type Guard struct {
	Whole     []routetable.PolicyRef
	BySection map[string][]routetable.PolicyRef
}

// of returns the policies on a listener or a rule.
func (g Guard) of(section string) []routetable.PolicyRef {
	return slices.Concat(g.Whole, g.BySection[section])
}

func (r *reader) guardOf(target Key, sections []string) Guard {
	return GuardOf(each[*haingressv1alpha1.AccessPolicy](r, Key{KindAccessPolicy, target.Namespace, ""}), target, sections)
}

// GuardOf returns the policies on an object with some named sections. One for a section that does not exist refuses everyone,
// on the whole object, since any section may be the one that was renamed.
func GuardOf(policies iter.Seq[*haingressv1alpha1.AccessPolicy], target Key, sections []string) Guard {
	found := Guard{BySection: map[string][]routetable.PolicyRef{}}
	for obj := range policies {
		for _, ref := range obj.Spec.TargetRefs {
			if obj.Namespace != target.Namespace || !strings.EqualFold(ref.Name, target.Name) || !strings.EqualFold(ref.Kind, string(target.Kind)) {
				continue
			}
			if name := KeyOf(KindAccessPolicy, obj).String(); ref.SectionName != "" && slices.Contains(sections, ref.SectionName) {
				found.BySection[ref.SectionName] = append(found.BySection[ref.SectionName], routetable.PolicyRef{Name: name})
			} else {
				found.Whole = append(found.Whole, routetable.PolicyRef{Name: name, Shut: ref.SectionName != ""})
			}
		}
	}
	return found
}

// Compile returns whom an AccessPolicy admits, which is nobody if it is invalid.
func Compile(obj *haingressv1alpha1.AccessPolicy) *routetable.Policy {
	if validation.CheckAccessPolicy(&obj.Spec).Err() != nil {
		return &routetable.Policy{}
	}
	compiled := &routetable.Policy{Forward: obj.Spec.ForwardCapabilities}
	for _, callers := range obj.Spec.Allow {
		for _, user := range callers.Users {
			compiled.Users = append(compiled.Users, strings.ToLower(strings.TrimSpace(user)))
		}
		tags, _ := intent.ParseTags(strings.Join(callers.Tags, ",")) // They have been checked.
		compiled.Tags = append(compiled.Tags, tags...)
		if capability := callers.Capability; capability != nil {
			compiled.Capabilities = append(compiled.Capabilities, routetable.Capability(*capability))
		}
	}
	return compiled
}

// plainDirectory matches the start of a pattern, up to the last slash before anything that is not literal.
var plainDirectory = regexp.MustCompile(`^\^?((?:/[\w~-]+)*)/`)

// widen returns matches that cover all that an invalid one may have meant. A protected rule gets those, or another rule would
// serve its requests with no policy.
func widen(invalid routetable.Match) []routetable.Match {
	wide := routetable.Match{Path: invalid.Path, PathKind: invalid.PathKind, Method: invalid.Method}
	if checkMatch(wide) == nil {
		return []routetable.Match{wide}
	}
	var directory string
	// An alternative outside all parentheses need not share the start.
	if start := plainDirectory.FindStringSubmatch(invalid.Path); start != nil && !strings.Contains(bracketed.ReplaceAllString(invalid.Path, ""), "|") {
		directory = start[1]
	}
	// The pattern goes before another rule's prefix for the same directory.
	return []routetable.Match{{Path: directory, Method: wide.Method}, {Path: directory + "/(?s:.*)", PathKind: routetable.PathRegexp, Method: wide.Method}}
}

var bracketed = regexp.MustCompile(`\([^()]*\)`)

// stubOf returns what stands in for a route that its table has no room for, or nil if it has no policy. The stub refuses the
// requests of the protected rules.
func stubOf(from *routetable.Route) *routetable.Route {
	stub := &routetable.Route{Created: from.Created}
	for _, site := range from.Sites {
		shut := routetable.Site{Attachments: site.Attachments, OneLabel: site.OneLabel}
		for _, rule := range site.Rules {
			if len(rule.Policies) > 0 {
				shut.Rules = append(shut.Rules, routetable.Rule{Matches: rule.Matches, Policies: rule.Policies})
			}
		}
		if len(shut.Rules) > 0 {
			stub.Sites = append(stub.Sites, shut)
		}
	}
	if len(stub.Sites) == 0 {
		return nil
	}
	return stub
}
