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

// canary is one path of a canary.
type canary struct {
	*nginx.Canary
	key     Key
	backend networkingv1.IngressBackend
}

// canariesOf returns the oldest canary that the class of a primary has at each place.
func (r *route) canariesOf(primary *networkingv1.Ingress) map[place]*canary {
	found := map[place]*canary{}
	for _, obj := range r.dependOn(canariesIn(r.key.Namespace), func(key Key) []client.Object { return objectsOf(r.translator.canaries[key.Namespace]) }).objects {
		ing := obj.(*networkingv1.Ingress)
		settings := nginx.Parse(ing.Annotations)
		for _, p := range pathsOf(ing) {
			if settings.Refusal == nil && intent.ClassOf(ing) == intent.ClassOf(primary) && found[p.place] == nil {
				found[p.place] = &canary{settings.Canary, KeyOf(KindIngress, ing), p.backend}
			}
		}
	}
	return found
}

// withCanary returns the rules that divide the requests of a primary's rule between it and a canary.
func (r *route) withCanary(c *canary, rule routetable.Rule, dialect routetable.Dialect) (rules []routetable.Rule) {
	// Any request may go to the canary, so its policies apply to all.
	rule.Policies = slices.Concat(rule.Policies, r.guardOf(c.key, nil).Whole)
	stable, next := rule.Targets[0], r.ingressTarget(c.backend, dialect)
	for _, choice := range c.Choices {
		chosen := rule
		chosen.Matches, chosen.Targets = slices.Clone(rule.Matches), []routetable.Target{stable}
		if chosen.Matches[0].Headers = []routetable.Field{choice.Header}; checkMatch(chosen.Matches[0]) != nil {
			continue
		}
		if choice.Canary {
			chosen.Targets[0] = next
		}
		rules = append(rules, chosen)
	}
	stable.Weight, next.Weight = c.Total-c.Weight, c.Weight
	rule.Targets = []routetable.Target{stable, next}
	return append(rules, rule)
}

// checkCanary gives a canary its status. Its primary has its rules.
func (r *route) checkCanary(ing *networkingv1.Ingress) {
	paired, primaries := false, r.primariesOf(ing)
	for _, p := range pathsOf(ing) {
		r.attach([]string{p.host})
		r.ingressTarget(p.backend, routetable.HTTP1)
		if primaries[p.place] {
			paired = true
		} else {
			r.warn("the path %q of the host %q is not served: no Ingress of this namespace and class that is not a canary has it", p.path, p.host)
		}
	}
	if !paired && !r.rejection.exists() {
		r.rejection = problemOf(meta.ReasonInvalid, "it is a canary, and no other Ingress of this namespace and class has the same host and path; create one")
	}
}

// primariesOf returns the places that the other Ingresses of a canary's namespace and class have.
func (r *route) primariesOf(ing *networkingv1.Ingress) map[place]bool {
	places := map[place]bool{}
	for other := range each[*networkingv1.Ingress](r.reader, Key{KindIngress, r.key.Namespace, ""}) {
		if intent.ClassOf(other) == intent.ClassOf(ing) && !nginx.IsCanary(other.Annotations) {
			for _, p := range pathsOf(other) {
				places[p.place] = true
			}
		}
	}
	return places
}
