// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
)

// The condition that Tailscale's own operator sets on a Tailnet, and its reasons. It follows Ready.
const (
	ConditionTailnetReady = "TailnetReady"

	ReasonTailnetValid  meta.Reason = "TailnetValid"
	ReasonInvalidSecret meta.Reason = "InvalidSecret"
	ReasonInvalidOAuth  meta.Reason = "InvalidOAuth"
)

// TailnetSpec says how to reach a tailnet.
type TailnetSpec struct {
	// Credentials let the operator manage devices and Tailscale Services on the tailnet.
	// +required
	Credentials TailnetCredentials `json:"credentials"`

	// LoginURL is the URL of the tailnet's control plane and its admin API. It defaults to Tailscale's.
	// +optional
	LoginURL string `json:"loginUrl,omitempty"`
}

// TailnetCredentials says where a tailnet's OAuth client is.
type TailnetCredentials struct {
	// SecretName is the name of a Secret that has the key client_id, and either client_secret or audience. The Secret
	// must be in the same namespace as the operator's own credentials.
	// +kubebuilder:validation:MinLength=1
	// +required
	SecretName string `json:"secretName"`
}

// TailnetStatus says whether the credentials work.
type TailnetStatus struct {
	meta.Status `json:",inline"`
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=tailscale,shortName=tn
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Login URL",type=string,JSONPath=`.spec.loginUrl`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`

// Tailnet connects the operator to an additional tailnet. ProxyGroups and Connectors choose a Tailnet with
// spec.tailnet. Its deletion is blocked until those objects and their TailscaleServices are gone.
type Tailnet struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +required
	Spec TailnetSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status TailnetStatus `json:"status,omitzero"`
}

// +kubebuilder:object:root=true

// TailnetList is a list of Tailnets.
type TailnetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []Tailnet `json:"items"`
}

func init() {
	SchemeBuilder.Register(func(s *runtime.Scheme) error {
		s.AddKnownTypes(SchemeGroupVersion, &Tailnet{}, &TailnetList{})
		return nil
	})
}
