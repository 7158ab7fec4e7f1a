// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

// tlsPolicy is what has become of a BackendTLSPolicy on one backend.
type tlsPolicy struct {
	key                   Key
	rejection, unresolved problem
}

// applyTLSPolicies lets the oldest policy for the port decide, or else the oldest for the whole Service.
func (b *backend) applyTLSPolicies(entry *routetable.Backend, portName string) {
	// winners is by section name.
	winners := map[string]Key{}
	for obj := range each[*gatewayv1.BackendTLSPolicy](b.reader, Key{KindBackendTLSPolicy, b.key.service.Namespace, ""}) {
		for _, target := range obj.Spec.TargetRefs {
			section := string(ptr.Deref(target.SectionName, ""))
			if target.Group != "" || Kind(target.Kind) != KindService || string(target.Name) != b.key.service.Name || (section != "" && section != portName) {
				continue
			}
			settings, result := b.readTLSPolicy(obj)
			if winner, taken := winners[section]; taken {
				result.rejection = problemOf(gatewayv1.PolicyReasonConflicted, "%s is older, and has the same target", winner.Describe())
			} else if winners[section] = result.key; section != "" || len(winners) == 1 {
				entry.TLS, entry.Refused = settings, result.rejection.exists()
			}
			b.policies = append(b.policies, result)
		}
	}
}

func (b *backend) readTLSPolicy(obj *gatewayv1.BackendTLSPolicy) (*routetable.BackendTLS, tlsPolicy) {
	validation, result := obj.Spec.Validation, tlsPolicy{key: KeyOf(KindBackendTLSPolicy, obj)}
	settings := &routetable.BackendTLS{ServerName: string(validation.Hostname)}
	for _, name := range validation.SubjectAltNames {
		if name.Type == gatewayv1.URISubjectAltNameType {
			settings.URIs = append(settings.URIs, string(name.URI))
		} else {
			settings.DNSNames = append(settings.DNSNames, string(name.Hostname))
		}
	}
	refs := convertAll(validation.CACertificateRefs, func(ref gatewayv1.LocalObjectReference) gatewayv1.ObjectReference {
		return gatewayv1.ObjectReference{Group: ref.Group, Kind: ref.Kind, Name: ref.Name}
	})
	settings.CAs, result.unresolved = b.trust(result.key, refs, string(gatewayv1.BackendTLSPolicyReasonInvalidKind))
	switch wellKnown := ptr.Deref(validation.WellKnownCACertificates, ""); {
	case len(refs) > 0 && settings.CAs == "":
		result.rejection = problemOf(gatewayv1.BackendTLSPolicyReasonNoValidCACertificate, "the backend gets no traffic: %s", result.unresolved.message)
	case len(refs) == 0 && wellKnown != gatewayv1.WellKnownCACertificatesSystem:
		result.rejection = problemOf(gatewayv1.PolicyReasonInvalid, "the backend gets no traffic: wellKnownCACertificates must be System")
	}
	return settings, result
}

// tlsPolicyStatuses adds the status of every BackendTLSPolicy, with an entry for each Gateway whose routes it affects.
func (t *Translator) tlsPolicyStatuses(statuses map[Key]*Status) {
	results := map[Key]map[Key]tlsPolicy{}
	for obj := range each[*gatewayv1.BackendTLSPolicy](t.lists, Key{Kind: KindBackendTLSPolicy}) {
		key := KeyOf(KindBackendTLSPolicy, obj)
		statuses[key], results[key] = newStatus(obj), map[Key]tlsPolicy{}
	}
	if len(results) == 0 {
		return
	}
	for _, r := range t.oldestRoutes {
		for _, b := range r.backends {
			for _, result := range b.policies {
				for _, g := range r.gateways {
					if byGateway := results[result.key]; byGateway != nil && !byGateway[g.key].rejection.exists() {
						byGateway[g.key] = result
					}
				}
			}
		}
	}
	for key, byGateway := range results {
		status := statuses[key]
		for of, result := range byGateway {
			status.Parents = append(status.Parents, ParentStatus{Ref: refTo(of), Conditions: []metav1.Condition{
				result.rejection.condition(accepted, "the backend is reached over TLS, and verified"), result.unresolved.condition(resolvedRefs, allResolved),
			}})
		}
		slices.SortFunc(status.Parents, func(a, b ParentStatus) int {
			return cmp.Or(cmp.Compare(*a.Ref.Namespace, *b.Ref.Namespace), cmp.Compare(a.Ref.Name, b.Ref.Name))
		})
	}
}
