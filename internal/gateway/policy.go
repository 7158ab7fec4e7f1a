// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/nginx"
	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
	"github.com/tailnet-operator/tailnet-operator/internal/validation"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// policy is the translation of an AccessPolicy into its entry and its status. Its targets' translations refer to the entry.
type policy struct {
	*reader
	object *haingressv1alpha1.AccessPolicy
	line   *routetable.Line
	status *Status
	// gateways and routes are those of its targets.
	gateways []*gateway
	routes   []*route
	// unplaced is why the last assembly of the tables had no room for it.
	unplaced error
}

// currentStatus adds what the last assembly of the tables has found.
func (p *policy) currentStatus() *Status {
	var lapse problem
	if i := slices.IndexFunc(p.routes, func(r *route) bool { return r.exposed }); i >= 0 {
		lapse = unserved(p.routes[i].key.Describe())
	} else if p.unplaced != nil {
		lapse = problemOf(meta.ReasonProxyGroupFull, "it refuses everyone: %v", p.unplaced)
	} else {
		return p.status
	}
	status := *p.status
	status.Verdict = verdict.Stall(meta.Reason(lapse.reason), "%s", lapse.message)
	status.Parents = convertAll(status.Parents, func(on ParentStatus) ParentStatus {
		return ParentStatus{Ref: on.Ref, Conditions: []metav1.Condition{lapse.condition(accepted, "")}}
	})
	return &status
}

func unserved(target string) problem {
	return problemOf(haingressv1alpha1.ReasonNotEnforced, "%s is not served, so its requests are NOT protected if another takes them; its status says why", target)
}

func (t *Translator) refreshPolicies() {
	before := t.policies
	t.policies, t.oldestPolicies = make(map[Key]*policy, len(before)), t.oldestPolicies[:0]
	for listed := range each[*haingressv1alpha1.AccessPolicy](t.lists, Key{Kind: KindAccessPolicy}) {
		key := KeyOf(KindAccessPolicy, listed)
		if p := before[key]; p != nil && !p.stale() {
			t.policies[key], t.oldestPolicies = p, append(t.oldestPolicies, p)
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
		p.line, p.status = routetable.Entry{Name: key.String(), Policy: Compile(p.object)}.Encode(), t.policyStatus(p)
		t.policies[key], t.oldestPolicies = p, append(t.oldestPolicies, p)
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
		for _, e := range t.effectsOn(p, Key{Kind(ref.Kind), p.object.Namespace, ref.Name}, ref.SectionName) {
			if e.reason != string(haingressv1alpha1.ReasonNotEnforced) {
				e.problem = cmp.Or(invalid, e.problem)
			}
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

// effectsOn returns what a valid policy does to one of its targets, and notes that target in p.
func (t *Translator) effectsOn(p *policy, target Key, section string) []effect {
	if !slices.Contains(RouteKinds, target.Kind) && target.Kind != KindGateway && target.Kind != KindListenerSet {
		return []effect{{ancestor: target}}
	}
	if get[client.Object](p.reader, target) == nil {
		return []effect{{target, problemOf(gatewayv1.PolicyReasonTargetNotFound, "%s does not exist; the policy applies as soon as a router serves it", target.Describe())}}
	}

	var gateways []*gateway
	var sections []string
	var lapse problem
	var elsewhere []effect
	p.dependOn(target.translation(), nil)
	if parent := t.findParent(p.reader, target); parent != nil {
		gateways, sections = []*gateway{parent.gateway}, SectionsOf(parent.object)
		for _, l := range parent.listeners {
			if l.refusal().exists() && !l.reserved && (section == string(l.Name) || (section == "" && target.Kind == KindListenerSet)) {
				lapse = unserved(fmt.Sprintf("listener %q of %s", l.Name, target.Describe()))
			}
		}
	} else if r := t.routes[target]; r != nil {
		gateways, sections, p.routes = convertAll(r.bindings, func(b *binding) *gateway { return b.parent.gateway }), r.ruleNames, append(p.routes, r)
		if r.line == nil && !nginx.IsCanary(r.object.GetAnnotations()) {
			lapse = unserved(target.Describe())
		}
		elsewhere = convertAll(r.foreign, func(other Key) effect {
			return effect{other, problemOf(haingressv1alpha1.ReasonNotEnforced, "%s", notEnforcedOn(target, other))}
		})
	}
	if len(gateways) == 0 {
		return []effect{{target, problemOf(haingressv1alpha1.ReasonNotEnforced, "%s", notEnforced(target))}}
	}
	if section != "" && !slices.Contains(sections, section) {
		lapse = cmp.Or(lapse, problemOf(gatewayv1.PolicyReasonTargetNotFound, "%s", noSuchSection(target, section)))
	}
	p.gateways = append(p.gateways, gateways...)
	return append(convertAll(gateways, func(g *gateway) effect { return effect{g.key, lapse} }), elsewhere...)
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
