// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/nginx"
	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

// A canary is an Ingress that takes some of the requests of another one, its primary, which has the same namespace, class,
// host and path. It is translated as a part of the primary, so that it has the primary's settings and policies.

// canariesIn is the Key on which an Ingress depends in place of all the Ingresses of its namespace.
func canariesIn(namespace string) Key { return Key{"canary", namespace, ""} }

// noteCanary keeps the list of canaries up to date with an Ingress that has changed.
func (t *Translator) noteCanary(key Key) {
	r := t.newReader()
	defer r.release()
	ing, known := get[*networkingv1.Ingress](r, key), t.canaries[key.Namespace]
	isCanary := ing != nil && nginx.IsCanary(ing.Annotations)
	if !isCanary && known[key] == nil {
		return
	}
	t.cells.expire(canariesIn(key.Namespace))
	switch delete(known, key); {
	case isCanary && known == nil:
		t.canaries[key.Namespace] = map[Key]*networkingv1.Ingress{key: ing}
	case isCanary:
		known[key] = ing
	case len(known) == 0:
		delete(t.canaries, key.Namespace)
	}
}

// samePlace returns the backend that an Ingress of a class has for the host and path of p, if it has one.
func samePlace(ing *networkingv1.Ingress, class string, p ingressPath) (networkingv1.IngressBackend, bool) {
	if intent.ClassOf(ing) == class {
		for _, own := range pathsOf(ing) {
			if own.host == p.host && own.path == p.path {
				return own.backend, true
			}
		}
	}
	return networkingv1.IngressBackend{}, false
}

// withCanary returns the rules that divide the requests of a primary's rule between it and its oldest canary, if any.
func (r *route) withCanary(primary *networkingv1.Ingress, p ingressPath, rule routetable.Rule, dialect routetable.Dialect) []routetable.Rule {
	canaries := r.dependOn(canariesIn(r.key.Namespace), func(key Key) []client.Object { return objectsOf(r.translator.canaries[key.Namespace]) })
	for _, obj := range canaries.objects {
		backend, found := samePlace(obj.(*networkingv1.Ingress), intent.ClassOf(primary), p)
		if !found || len(rule.Targets) == 0 {
			continue
		}
		settings := nginx.Parse(obj.GetAnnotations())
		if settings.Refusal != nil {
			continue
		}
		// Any request may go to the canary, so its policies apply to all.
		rule.Policies = slices.Concat(rule.Policies, r.guardOf(KeyOf(KindIngress, obj), nil).Whole)
		stable, canary := rule.Targets[0], r.ingressTarget(backend, dialect)
		var rules []routetable.Rule
		for _, choice := range settings.Canary.Choices {
			chosen := rule
			chosen.Matches, chosen.Targets = slices.Clone(rule.Matches), []routetable.Target{stable}
			if chosen.Matches[0].Headers = []routetable.Field{choice.Header}; checkMatch(chosen.Matches[0]) != nil {
				continue
			}
			if choice.Canary {
				chosen.Targets[0] = canary
			}
			rules = append(rules, chosen)
		}
		stable.Weight, canary.Weight = settings.Canary.Total-settings.Canary.Weight, settings.Canary.Weight
		rule.Targets = []routetable.Target{stable, canary}
		return append(rules, rule)
	}
	return []routetable.Rule{rule}
}

// checkCanary gives a canary its status. Its primary has its rules.
func (r *route) checkCanary(canary *networkingv1.Ingress) {
	paired := false
	for _, p := range pathsOf(canary) {
		r.attach([]string{p.host})
		r.ingressTarget(p.backend, routetable.HTTP1)
		if r.hasPrimary(canary, p) {
			paired = true
		} else {
			r.warn("the path %q of the host %q is not served: no Ingress of this namespace and class that is not a canary has it", p.path, p.host)
		}
	}
	if !paired && !r.rejection.exists() {
		r.rejection = problemOf(meta.ReasonInvalid, "it is a canary, and no other Ingress of this namespace and class has the same host and path; create one")
	}
}

func (r *route) hasPrimary(canary *networkingv1.Ingress, p ingressPath) bool {
	for other := range each[*networkingv1.Ingress](r.reader, Key{KindIngress, r.key.Namespace, ""}) {
		if _, found := samePlace(other, intent.ClassOf(canary), p); found && !nginx.IsCanary(other.Annotations) {
			return true
		}
	}
	return false
}
