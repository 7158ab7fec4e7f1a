// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
)

// The condition that Tailscale's own operator sets on a Connector, and its reasons. It follows Ready.
const (
	ConditionConnectorReady = "ConnectorReady"

	ReasonConnectorCreated        meta.Reason = "ConnectorCreated"
	ReasonConnectorCreating       meta.Reason = "ConnectorCreating"
	ReasonConnectorCreationFailed meta.Reason = "ConnectorCreationFailed"
	ReasonConnectorInvalid        meta.Reason = "ConnectorInvalid"
)

// Route is a network, such as 10.40.0.0/14, or a 4via6 prefix.
// +kubebuilder:validation:Format=cidr
type Route string

// ConnectorSpec describes a Connector. Its routes and roles change without a restart.
// +kubebuilder:validation:XValidation:rule="has(self.subnetRouter) || self.?exitNode.orValue(false) || has(self.appConnector)",message="it has no role; set subnetRouter, exitNode or appConnector"
// +kubebuilder:validation:XValidation:rule="!has(self.appConnector) || !(has(self.subnetRouter) || self.?exitNode.orValue(false))",message="an app connector cannot also be a subnet router or an exit node; create another Connector for that"
// +kubebuilder:validation:XValidation:rule="!has(self.hostname) || self.?replicas.orValue(1) <= 1",message="hostname names one device; use hostnamePrefix with more than one replica"
// +kubebuilder:validation:XValidation:rule="!has(self.hostname) || !has(self.hostnamePrefix)",message="hostname and hostnamePrefix cannot be combined; remove one of them"
// +kubebuilder:validation:XValidation:rule="has(self.tailnet) && has(oldSelf.tailnet) ? self.tailnet == oldSelf.tailnet : (!has(self.tailnet) || size(self.tailnet) == 0) && (!has(oldSelf.tailnet) || size(oldSelf.tailnet) == 0)",fieldPath=".tailnet",message="the tailnet cannot be changed; create another Connector"
type ConnectorSpec struct {
	// SubnetRouter lets tailnet devices reach networks that the Connector's Pods can reach.
	// +optional
	SubnetRouter *SubnetRouter `json:"subnetRouter,omitempty"`

	// ExitNode lets tailnet devices send their internet traffic through the cluster.
	// +optional
	ExitNode bool `json:"exitNode,omitempty"`

	// AppConnector routes the domains that the tailnet policy assigns to the Connector's tags. Set it to {} to turn it
	// on.
	// +optional
	AppConnector *AppConnector `json:"appConnector,omitempty"`

	// Replicas is the number of proxies. Each is a device that advertises the same routes. Scaling restarts no existing
	// Pod, unless the number exceeds a multiple of eight for the first time.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=256
	// +kubebuilder:default=1
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// Hostname is the device's name, for a Connector with one replica. It defaults to <name>-connector, to which later
	// replicas add -1, -2 and so on.
	// +kubebuilder:validation:Pattern=`^[a-z0-9][a-z0-9-]{0,61}[a-z0-9]$`
	// +optional
	Hostname string `json:"hostname,omitempty"`

	// HostnamePrefix names the devices <prefix>-0, <prefix>-1 and so on.
	// +kubebuilder:validation:Pattern=`^[a-z0-9][a-z0-9-]{0,61}$`
	// +optional
	HostnamePrefix string `json:"hostnamePrefix,omitempty"`

	// Tags are the tailnet tags of the devices. A change is applied to the existing devices. The tags default to the
	// operator's --proxy-tags.
	// +listType=atomic
	// +optional
	Tags []Tag `json:"tags,omitempty"`

	// ProxyClass is the name of the ProxyClass that the proxies use. It defaults to the operator's
	// --proxy-default-class.
	// +optional
	ProxyClass string `json:"proxyClass,omitempty"`

	// Tailnet is the name of the Tailnet to join. Leave it empty for the operator's default tailnet. It cannot be
	// changed.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Tailnet string `json:"tailnet,omitempty"`
}

// SubnetRouter configures a subnet router.
type SubnetRouter struct {
	// AdvertiseRoutes are the networks to route. They take effect once they are approved, in the admin console or by the
	// tailnet policy's autoApprovers.
	// +kubebuilder:validation:MinItems=1
	// +listType=atomic
	// +required
	AdvertiseRoutes []Route `json:"advertiseRoutes"`
}

// AppConnector configures an app connector.
type AppConnector struct {
	// Routes are networks to advertise from the start, besides those that the app connector learns from DNS answers.
	// +kubebuilder:validation:MinItems=1
	// +listType=atomic
	// +optional
	Routes []Route `json:"routes,omitempty"`
}

// ConnectorStatus shows a Connector's devices, and the roles that they last confirmed.
type ConnectorStatus struct {
	meta.Status `json:",inline"`
	FleetStatus `json:",inline"`

	// SubnetRoutes are the advertised routes, separated by commas.
	// +optional
	SubnetRoutes string `json:"subnetRoutes,omitempty"`

	// IsExitNode is true if the devices offer to be exit nodes.
	// +optional
	IsExitNode bool `json:"isExitNode"`

	// IsAppConnector is true if the devices are app connectors.
	// +optional
	IsAppConnector bool `json:"isAppConnector"`

	// Hostname is the MagicDNS name of the first device.
	// +optional
	Hostname string `json:"hostname,omitempty"`

	// TailnetIPs are the tailnet addresses of the first device.
	// +listType=atomic
	// +optional
	TailnetIPs []string `json:"tailnetIPs,omitempty"`
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.selector
// +kubebuilder:resource:scope=Cluster,categories=tailscale,shortName=cn
// +kubebuilder:printcolumn:name="SubnetRoutes",type=string,JSONPath=`.status.subnetRoutes`
// +kubebuilder:printcolumn:name="IsExitNode",type=boolean,JSONPath=`.status.isExitNode`
// +kubebuilder:printcolumn:name="IsAppConnector",type=boolean,JSONPath=`.status.isAppConnector`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`

// Connector is a subnet router, an exit node or an app connector that runs in the cluster.
type Connector struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +required
	Spec ConnectorSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status ConnectorStatus `json:"status,omitzero"`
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
