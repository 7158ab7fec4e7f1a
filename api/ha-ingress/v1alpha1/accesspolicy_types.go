// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
)

// GatewayController is the spec.controllerName of a GatewayClass that the operator serves.
const GatewayController = "ha-ingress.tailscale.com/gateway"

// ReasonNotEnforced means that traffic can reach a target of an AccessPolicy without passing a router, so the policy
// does not protect it.
const ReasonNotEnforced meta.Reason = "NotEnforced"

// AccessPolicySpec says who may reach some routes. A caller has to be admitted by every policy on the way: those of the
// Gateway, the listener, the route and the rule.
type AccessPolicySpec struct {
	// TargetRefs are the objects to protect, in the policy's own namespace.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +required
	TargetRefs []TargetRef `json:"targetRefs"`

	// Allow lists who may pass. A caller that matches no entry is refused, so an empty list refuses everyone.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Allow []Callers `json:"allow,omitempty"`

	// ForwardCapabilities names the app capabilities whose values the backend gets in the header Tailscale-App-Capabilities.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	ForwardCapabilities []string `json:"forwardCapabilities,omitempty"`
}

// TargetRef names a Gateway, a ListenerSet, a route, or an Ingress whose class leads to a Gateway.
type TargetRef struct {
	// Group is gateway.networking.k8s.io, or networking.k8s.io for an Ingress. It defaults to the group of the kind.
	// +optional
	Group string `json:"group,omitempty"`

	// Kind is Gateway, ListenerSet, HTTPRoute, GRPCRoute, TLSRoute, TCPRoute or Ingress.
	// +required
	Kind string `json:"kind"`

	// Name is the name of the object.
	// +kubebuilder:validation:MaxLength=253
	// +required
	Name string `json:"name"`

	// SectionName limits the policy to one listener, or to one named rule of a route. If the object has no such section,
	// all of its traffic is refused.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	SectionName string `json:"sectionName,omitempty"`
}

// Callers selects devices on the tailnet. It has exactly one of users, tags and capability.
type Callers struct {
	// Users are login names, such as ana@example.com. "*@example.com" means every user of a domain, and "*" every user. A
	// tagged device has no user.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Users []string `json:"users,omitempty"`

	// Tags select the devices that have any of them, such as tag:ci.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Tags []string `json:"tags,omitempty"`

	// Capability selects the devices to which the tailnet policy grants an app capability. That is how to admit a group.
	// +optional
	Capability *Capability `json:"capability,omitempty"`
}

// Capability is an app capability in a grant of the tailnet policy.
type Capability struct {
	// Name is the capability's key in the grant, such as example.com/cap/shop.
	// +required
	Name string `json:"name"`

	// Match lists fields that one of the granted values must have. A field matches if it equals the text given here, or is a
	// list that has it. Without match, any value will do.
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	Match map[string]string `json:"match,omitempty"`
}

// AccessPolicyStatus says where a policy is enforced.
type AccessPolicyStatus struct {
	meta.Status `json:",inline"`

	// Ancestors has Gateway API's policy status: an entry for each Gateway that the targets are on, and one for each
	// target that is on none.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Ancestors []Ancestor `json:"ancestors,omitempty"`
}

// Ancestor is the state of a policy on one Gateway.
type Ancestor struct {
	// AncestorRef names the Gateway, or else the target.
	// +required
	AncestorRef AncestorRef `json:"ancestorRef"`

	// ControllerName is the operator's name as a Gateway controller.
	// +required
	ControllerName string `json:"controllerName"`

	// Conditions has Accepted, which is true if the policy is enforced as it is written.
	// +listType=map
	// +listMapKey=type
	// +required
	Conditions []metav1.Condition `json:"conditions"`
}

// AncestorRef names an object.
type AncestorRef struct {
	// Group is its API group.
	// +optional
	Group string `json:"group,omitempty"`
	// Kind is its kind.
	// +required
	Kind string `json:"kind"`
	// Namespace is its namespace.
	// +required
	Namespace string `json:"namespace"`
	// Name is its name.
	// +required
	Name string `json:"name"`
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="gateway.networking.k8s.io/policy=Direct"
// +kubebuilder:resource:categories=tailscale
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Target",type=string,JSONPath=`.spec.targetRefs[0].name`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`

// AccessPolicy limits a Gateway, a route or an Ingress on a Gateway to some users, tags or holders of a capability.
type AccessPolicy struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +required
	Spec AccessPolicySpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status AccessPolicyStatus `json:"status,omitzero"`
}

// +kubebuilder:object:root=true

// AccessPolicyList is a list of AccessPolicies.
type AccessPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []AccessPolicy `json:"items"`
}

func init() {
	SchemeBuilder.Register(func(s *runtime.Scheme) error {
		s.AddKnownTypes(SchemeGroupVersion, &AccessPolicy{}, &AccessPolicyList{})
		return nil
	})
}
