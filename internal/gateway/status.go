// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
	"github.com/tailnet-operator/tailnet-operator/internal/validation"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

const settingIgnored = meta.ReasonSettingIgnored

// Status is what the operator has to say about one version of an object. Each kind uses the fields that it has a place
// for. The conditions lack their time and generation.
type Status struct {
	UID        types.UID `json:"-"`
	Generation int64     `json:"-"`

	// Conditions is empty for a GatewayClass, a Gateway or a ListenerSet that is not the operator's.
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	Listeners  []ListenerStatus   `json:"listeners,omitempty"`
	// Parents are those of a route, or the ancestors of a policy.
	Parents []ParentStatus `json:"parents,omitempty"`
	// Addresses are those of a Gateway, or of the Gateway of an Ingress.
	Addresses    []string `json:"addresses,omitempty"`
	AttachedSets int32    `json:"attachedSets,omitempty"`
	// Service is the spec for the TailscaleService of a Gateway. If it is nil, any that exists stays as it is.
	Service *haingressv1alpha1.TailscaleServiceSpec `json:"service,omitempty"`

	// Verdict sums up a Gateway, an Ingress or an AccessPolicy. It and Warnings become Events.
	Verdict  verdict.Verdict  `json:"verdict,omitzero"`
	Warnings verdict.Warnings `json:"warnings,omitempty"`
}

// ListenerStatus is the state of a listener.
type ListenerStatus struct {
	Name       gatewayv1.SectionName `json:"name"`
	Kinds      []Kind                `json:"kinds,omitempty"`
	Attached   int32                 `json:"attached"`
	Conditions []metav1.Condition    `json:"conditions"`
}

// ParentStatus is the state of a route on a parent, or of a policy on an ancestor.
type ParentStatus struct {
	Ref        gatewayv1.ParentReference `json:"ref"`
	Conditions []metav1.Condition        `json:"conditions"`
}

func newStatus(obj client.Object) *Status {
	return &Status{UID: obj.GetUID(), Generation: obj.GetGeneration()}
}

// Describes reports whether the Status, which may be nil, is about this version of an object.
func (s *Status) Describes(obj client.Object) bool {
	return s != nil && s.UID == obj.GetUID() && s.Generation == obj.GetGeneration()
}

// Programmed reports whether a Gateway answers with its present config.
func (s *Status) Programmed() bool { return apimeta.IsStatusConditionTrue(s.Conditions, programmed) }

// Routes returns how many routes the listeners of a Gateway have. s may be nil.
func (s *Status) Routes() (routes int) {
	if s != nil {
		for _, l := range s.Listeners {
			routes += int(l.Attached)
		}
	}
	return routes
}

// Hindered returns the Status of a Gateway whose TailscaleService cannot be written.
func (s *Status) Hindered(why verdict.Verdict) *Status {
	hindered := *s
	hindered.Verdict, hindered.Conditions = why, slices.Clone(s.Conditions)
	*apimeta.FindStatusCondition(hindered.Conditions, programmed) = problemOf(gatewayv1.GatewayReasonAddressNotAssigned, "%s", why.Message).condition(programmed, "")
	return &hindered
}

func refTo(key Key) gatewayv1.ParentReference {
	return gatewayv1.ParentReference{
		Group: new(gatewayv1.Group(validation.GroupOfTarget(string(key.Kind)))), Kind: new(gatewayv1.Kind(key.Kind)),
		Namespace: new(gatewayv1.Namespace(key.Namespace)), Name: gatewayv1.ObjectName(key.Name),
	}
}

// Confirmation returns nil if a router of a group serves a Gateway's entry with a digest, and otherwise says why not.
type Confirmation func(group string, gateway Key, entry routetable.Digest) error

// Statuses returns the statuses that have changed since the last call, as of the last Translate. That of an object which
// is gone is nil.
func (t *Translator) Statuses(confirmed Confirmation) map[Key]*Status {
	current := map[Key]*Status{}
	for class := range each[*gatewayv1.GatewayClass](t.lists, Key{Kind: KindGatewayClass}) {
		if IsOurs(class) {
			current[KeyOf(KindGatewayClass, class)] = t.classStatus(class)
		}
	}
	for _, g := range t.gateways {
		current[g.key] = newStatus(g.object)
		if g.ours {
			g.addStatuses(current, confirmed)
		}
	}
	t.tlsPolicyStatuses(current)
	for key, p := range t.policies {
		current[key] = p.currentStatus()
	}

	changed := t.unreported
	for key, status := range current {
		if before := t.reported[key]; before != status && !reflect.DeepEqual(before, status) {
			changed[key] = status
		}
	}
	for key := range t.reported {
		if current[key] == nil {
			changed[key] = nil
		}
	}
	t.reported, t.unreported = current, map[Key]*Status{}
	return changed
}

func (r *route) status() *Status {
	status, rejection := newStatus(r.object), r.rejection
	status.Warnings = r.warnings
	if r.refusal != "" {
		rejection = cmp.Or(rejection, problemOf(meta.ReasonProxyGroupFull, "%s", r.refusal))
	}
	if r.key.Kind == KindIngress {
		r.describeIngress(status, rejection)
		return status
	}
	for _, b := range r.bindings {
		refused := cmp.Or(b.rejection, rejection)
		conditions := []metav1.Condition{refused.condition(accepted, "it is a route of "+b.parent.key.Describe()), r.unresolved.condition(resolvedRefs, allResolved)}
		if len(r.invalid) > 0 && !refused.exists() {
			// Gateway API prescribes how the message starts.
			dropped := problemOf(gatewayv1.RouteReasonUnsupportedValue, "Dropped Rule, whose requests get 500 if its matches are valid or it has a policy: %s", strings.Join(r.invalid, "; "))
			conditions = append(conditions, dropped.holds(string(gatewayv1.RouteConditionPartiallyInvalid)))
		}
		status.Parents = append(status.Parents, ParentStatus{Ref: b.ref, Conditions: conditions})
	}
	return status
}
