// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
)

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.selector
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:printcolumn:name="SubnetRoutes",type=string,JSONPath=`.status.subnetRoutes`
// +kubebuilder:printcolumn:name="IsExitNode",type=boolean,JSONPath=`.status.isExitNode`
// +kubebuilder:printcolumn:name="IsAppConnector",type=boolean,JSONPath=`.status.isAppConnector`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="ConnectorReady")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`

// Connector has the same fields as the Connector of proxy.tailscale.com. The operator creates one of those with the
// same name, and keeps the two in sync.
type Connector struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +required
	Spec proxyv1alpha1.ConnectorSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status proxyv1alpha1.ConnectorStatus `json:"status,omitzero"`
}

// +kubebuilder:object:root=true

// ConnectorList is a list of Connectors.
type ConnectorList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []Connector `json:"items"`
}

func init() {
	SchemeBuilder.Register(func(s *runtime.Scheme) error {
		s.AddKnownTypes(SchemeGroupVersion, &Connector{}, &ConnectorList{})
		return nil
	})
}
