// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
	"github.com/tailnet-operator/tailnet-operator/internal/validation"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// Guard is the AccessPolicies on one object.
type Guard struct {
	Whole     []routetable.Policy
	BySection map[string][]routetable.Policy
}

// of returns the policies on a listener or a rule.
func (g Guard) of(section string) []routetable.Policy {
	return slices.Concat(g.Whole, g.BySection[section])
}

func (r *reader) guardOf(target Key, sections []string) Guard {
	return GuardOf(each[*haingressv1alpha1.AccessPolicy](r, Key{KindAccessPolicy, target.Namespace, ""}), target, sections)
}

// GuardOf returns the policies on an object with some named sections. It fails closed. An invalid policy refuses
// everyone, and so does one for a section that does not exist, on the whole object, since any section may be the one that
// was renamed.
func GuardOf(policies iter.Seq[*haingressv1alpha1.AccessPolicy], target Key, sections []string) Guard {
	found := Guard{BySection: map[string][]routetable.Policy{}}
	for obj := range policies {
		for _, ref := range obj.Spec.TargetRefs {
			switch {
			case obj.Namespace != target.Namespace || !strings.EqualFold(ref.Name, target.Name) || !strings.EqualFold(ref.Kind, string(target.Kind)):
			case ref.SectionName == "":
				found.Whole = append(found.Whole, compile(obj))
			case slices.Contains(sections, ref.SectionName):
				found.BySection[ref.SectionName] = append(found.BySection[ref.SectionName], compile(obj))
			default:
				found.Whole = append(found.Whole, routetable.Policy{Name: KeyOf(KindAccessPolicy, obj).String()})
			}
		}
	}
	return found
}

func compile(obj *haingressv1alpha1.AccessPolicy) routetable.Policy {
	compiled := routetable.Policy{Name: KeyOf(KindAccessPolicy, obj).String()}
	if validation.CheckAccessPolicy(&obj.Spec).Err() != nil {
		return compiled
	}
	compiled.Forward = obj.Spec.ForwardCapabilities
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

// policy is the translation of an AccessPolicy into its status. What it does to traffic is part of its targets' translations.
type policy struct {
	*reader
	object *haingressv1alpha1.AccessPolicy
	status *Status
}

func (t *Translator) refreshPolicies() {
	before := t.policies
	t.policies = make(map[Key]*policy, len(before))
	for listed := range each[*haingressv1alpha1.AccessPolicy](t.lists, Key{Kind: KindAccessPolicy}) {
		key := KeyOf(KindAccessPolicy, listed)
		if p := before[key]; p != nil && !p.stale() {
			t.policies[key] = p
			delete(before, key)
			continue
		}
		// It is read as its targets read it, so that Knows speaks for them.
		p := &policy{reader: t.newReader()}
		for obj := range each[*haingressv1alpha1.AccessPolicy](p.reader, Key{KindAccessPolicy, key.Namespace, ""}) {
			if obj.Name == key.Name {
				p.object = obj
			}
		}
		if p.object == nil {
			p.release()
			continue
		}
		p.status, t.policies[key] = t.policyStatus(p), p
	}
	for _, old := range before {
		old.release()
	}
}

// effect is what a policy does on one ancestor.
type effect struct {
	ancestor Key
	problem
}

func (t *Translator) policyStatus(p *policy) *Status {
	findings := validation.CheckAccessPolicy(&p.object.Spec)
	var invalid problem
	if err := findings.Err(); err != nil {
		invalid = problemOf(gatewayv1.PolicyReasonInvalid, "it refuses everyone until it is corrected: %v", err)
	}
	var effects []effect
	for _, ref := range p.object.Spec.TargetRefs {
		for _, e := range t.effectsOn(p.reader, Key{Kind(ref.Kind), p.object.Namespace, ref.Name}, ref.SectionName) {
			e.problem = cmp.Or(invalid, e.problem)
			if i := slices.IndexFunc(effects, func(other effect) bool { return other.ancestor == e.ancestor }); i >= 0 {
				effects[i].problem = cmp.Or(effects[i].problem, e.problem)
			} else {
				effects = append(effects, e)
			}
		}
	}

	const enforced = "the router enforces it"
	status := newStatus(p.object)
	status.Verdict, status.Warnings = verdict.OK(meta.ReasonEnforced, enforced), findings.Warnings
	for _, e := range effects {
		status.Parents = append(status.Parents, ParentStatus{Ref: refTo(e.ancestor), Conditions: []metav1.Condition{e.condition(accepted, enforced)}})
		// A target that is open matters more than one that is closed or missing.
		if e.exists() && (status.Verdict.IsReady() || e.reason == string(haingressv1alpha1.ReasonNotEnforced)) {
			status.Verdict = verdict.Stall(meta.Reason(e.reason), "%s", e.message)
		}
	}
	return status
}

// effectsOn returns what a valid policy does to one of its targets.
func (t *Translator) effectsOn(r *reader, target Key, section string) []effect {
	if !slices.Contains(RouteKinds, target.Kind) && target.Kind != KindGateway && target.Kind != KindListenerSet {
		return []effect{{ancestor: target}}
	}
	if get[client.Object](r, target) == nil {
		return []effect{{target, problemOf(gatewayv1.PolicyReasonTargetNotFound, "%s does not exist; the policy applies as soon as a router serves it", target.Describe())}}
	}
	var effects []effect
	var sections []string
	r.dependOn(target.translation(), nil)
	if p := t.findParent(r, target); p != nil {
		effects, sections = []effect{{ancestor: p.gateway.key}}, convertAll(p.listeners, func(l *listener) string { return string(l.Name) })
	} else if route := t.routes[target]; route != nil {
		effects, sections = convertAll(route.bindings, func(b *binding) effect { return effect{ancestor: b.parent.gateway.key} }), route.ruleNames
	}
	if len(effects) == 0 {
		return []effect{{target, problemOf(haingressv1alpha1.ReasonNotEnforced, "%s", notEnforced(target))}}
	}
	for i := range effects {
		if section != "" && !slices.Contains(sections, section) {
			effects[i].problem = problemOf(gatewayv1.PolicyReasonTargetNotFound, "%s", noSuchSection(target, section))
		}
	}
	if route := t.routes[target]; route != nil {
		for _, other := range route.foreign {
			effects = append(effects, effect{other, problemOf(haingressv1alpha1.ReasonNotEnforced, "%s", notEnforcedOn(target, other))})
		}
	}
	return effects
}

// WithoutGatewayAPI returns the status of an AccessPolicy in a cluster whose operator does not serve Gateway API.
func WithoutGatewayAPI(obj client.Object) *Status {
	status, unserved := newStatus(obj), problemOf(haingressv1alpha1.ReasonNotEnforced, "its targets are NOT protected: %s", intent.NeedsGatewayAPI)
	status.Verdict = verdict.Stall(haingressv1alpha1.ReasonNotEnforced, "%s", unserved.message)
	for _, ref := range obj.(*haingressv1alpha1.AccessPolicy).Spec.TargetRefs {
		status.Parents = append(status.Parents, ParentStatus{
			Ref: refTo(Key{Kind(ref.Kind), obj.GetNamespace(), ref.Name}), Conditions: []metav1.Condition{unserved.condition(accepted, "")},
		})
	}
	return status
}
