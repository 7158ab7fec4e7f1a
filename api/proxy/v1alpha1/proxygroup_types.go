// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package v1alpha1

import (
	"bytes"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
)

// The conditions that Tailscale's own operator sets on a ProxyGroup, and their reasons.
const (
	// ConditionProxyGroupReady follows Ready: every replica works.
	ConditionProxyGroupReady = "ProxyGroupReady"
	// ConditionProxyGroupAvailable is true while at least one replica works.
	ConditionProxyGroupAvailable = "ProxyGroupAvailable"

	ReasonProxyGroupReady          meta.Reason = "ProxyGroupReady"
	ReasonProxyGroupAvailable      meta.Reason = "ProxyGroupAvailable"
	ReasonProxyGroupCreating       meta.Reason = "ProxyGroupCreating"
	ReasonProxyGroupCreationFailed meta.Reason = "ProxyGroupCreationFailed"
)

// The conditions that Tailscale's own operator adds to a ProxyGroup of type kube-apiserver, and their reasons.
const (
	// ConditionKubeAPIServerProxyValid is true while the spec, the ProxyClass and the install allow the group to run.
	ConditionKubeAPIServerProxyValid = "KubeAPIServerProxyValid"
	// ConditionKubeAPIServerProxyConfigured is true while at least one replica answers at the group's URL.
	ConditionKubeAPIServerProxyConfigured = "KubeAPIServerProxyConfigured"

	ReasonKubeAPIServerProxyValid      meta.Reason = "KubeAPIServerProxyValid"
	ReasonKubeAPIServerProxyInvalid    meta.Reason = "KubeAPIServerProxyInvalid"
	ReasonKubeAPIServerProxyConfigured meta.Reason = "KubeAPIServerProxyConfigured"
	ReasonKubeAPIServerProxyNoBackends meta.Reason = "KubeAPIServerProxyNoBackends"
)

// ImpersonatorAccount is the ServiceAccount, in the proxies' namespace, that an API server proxy in auth mode runs as. The
// operator never creates it.
const ImpersonatorAccount = "kube-apiserver-auth-proxy"

// DefaultGroupReplicas is the size of a ProxyGroup that does not give one.
const DefaultGroupReplicas = 2

// ProxyGroupType is the job of a group.
// +kubebuilder:validation:Enum=ingress;egress;kube-apiserver
type ProxyGroupType string

const (
	// ProxyGroupIngress serves Tailscale Services.
	ProxyGroupIngress ProxyGroupType = "ingress"
	// ProxyGroupEgress carries the cluster's traffic to tailnet hosts.
	ProxyGroupEgress ProxyGroupType = "egress"
	// ProxyGroupKubeAPIServer serves the cluster's API server on the tailnet.
	ProxyGroupKubeAPIServer ProxyGroupType = "kube-apiserver"
)

// Tag is a tailnet tag, such as tag:k8s.
// +kubebuilder:validation:Pattern=`^tag:[a-zA-Z][a-zA-Z0-9-]*$`
type Tag string

// ProxyGroupSpec describes a group.
// +kubebuilder:validation:XValidation:rule="has(self.tailnet) && has(oldSelf.tailnet) ? self.tailnet == oldSelf.tailnet : (!has(self.tailnet) || size(self.tailnet) == 0) && (!has(oldSelf.tailnet) || size(oldSelf.tailnet) == 0)",fieldPath=".tailnet",message="the tailnet cannot be changed; create another ProxyGroup"
type ProxyGroupSpec struct {
	// Type is ingress, for traffic from the tailnet into the cluster, egress, for traffic from Pods to the tailnet, or
	// kube-apiserver, for kubectl over the tailnet. The type cannot be changed.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="the type cannot be changed; create another ProxyGroup"
	// +required
	Type ProxyGroupType `json:"type"`

	// Replicas is the number of proxies. Scaling restarts no existing Pod, unless the number exceeds a multiple of eight
	// for the first time.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=256
	// +kubebuilder:default=2
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// Tags are the tailnet tags of the replicas' devices. A change is applied to the existing devices. The tags default
	// to the operator's --proxy-tags.
	// +listType=atomic
	// +optional
	Tags []Tag `json:"tags,omitempty"`

	// HostnamePrefix names the devices <prefix>-0, <prefix>-1 and so on. It defaults to the group's name.
	// +kubebuilder:validation:Pattern=`^[a-z0-9][a-z0-9-]{0,61}$`
	// +optional
	HostnamePrefix string `json:"hostnamePrefix,omitempty"`

	// ProxyClass is the name of the ProxyClass that the proxies use. It defaults to the operator's
	// --proxy-default-class.
	// +optional
	ProxyClass string `json:"proxyClass,omitempty"`

	// Tailnet is the name of the Tailnet to join. Leave it empty for the operator's default tailnet. It cannot be
	// changed.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Tailnet string `json:"tailnet,omitempty"`

	// KubeAPIServer configures a group of type kube-apiserver.
	// +optional
	KubeAPIServer *KubeAPIServer `json:"kubeAPIServer,omitempty"`

	// Router adds the router to the Pods of a group of type ingress, which lets the group serve Gateways. Write "router: {}"
	// for the defaults. Adding, changing or removing it restarts the Pods.
	// +optional
	Router *Router `json:"router,omitempty"`
}

// AccessLog is the format of a router's access log.
type AccessLog string

// The values of AccessLog.
const (
	AccessLogJSON AccessLog = "JSON"
	AccessLogOff  AccessLog = "Off"
)

// UnmarshalJSON also takes false, which is what YAML makes of an unquoted Off. It never fails, because one object that
// cannot be decoded would stop every watch of the kind. The webhook refuses other values.
func (a *AccessLog) UnmarshalJSON(data []byte) error {
	*a = AccessLog(bytes.Trim(data, `"`))
	if string(data) == "false" {
		*a = AccessLogOff
	}
	return nil
}

// Router configures the container that serves a group's Gateways.
type Router struct {
	// AccessLog is JSON, the default, for one line on standard output for each request, or Off.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	AccessLog AccessLog `json:"accessLog,omitempty"`

	// Resources are those of the router's container. By default it requests 100m of CPU and 80Mi of memory, and has no limit.
	// +optional
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`
}

// The values of KubeAPIServer.Mode.
const (
	APIServerModeAuth   = "auth"
	APIServerModeNoAuth = "noauth"
)

// KubeAPIServer configures an API server proxy.
type KubeAPIServer struct {
	// Mode is auth, the default, to send each request on as the caller's tailnet identity, or noauth, to send it on with
	// the caller's own token. auth needs the apiserver-proxy component of the install. A change restarts the Pods.
	// +optional
	Mode string `json:"mode,omitempty"`

	// Hostname is the name of the group's Tailscale Service, and so the first label of its URL. It defaults to the
	// group's name.
	// +optional
	Hostname string `json:"hostname,omitempty"`
}

// ProxyGroupStatus shows a group's replicas.
type ProxyGroupStatus struct {
	meta.Status `json:",inline"`
	FleetStatus `json:",inline"`

	// Networking is the networking mode that the replicas are set to run in.
	// +optional
	Networking NetworkingMode `json:"networking,omitempty"`

	// URL is where a group of type kube-apiserver answers. It appears once a request to it works, and stays while the
	// replicas restart.
	// +optional
	URL string `json:"url,omitempty"`
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.selector
// +kubebuilder:resource:scope=Cluster,categories=tailscale,shortName=pg
// +kubebuilder:printcolumn:name="Type",type=string,JSONPath=`.spec.type`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Desired",type=integer,JSONPath=`.spec.replicas`
// +kubebuilder:printcolumn:name="Available",type=integer,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name="URL",type=string,JSONPath=`.status.url`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`

// ProxyGroup is a replicated set of proxies that many Ingresses and Services share. An Ingress or a Service chooses
// a ProxyGroup with the tailscale.com/proxy-group annotation. A group of type kube-apiserver serves the API server instead.
type ProxyGroup struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +required
	Spec ProxyGroupSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status ProxyGroupStatus `json:"status,omitzero"`
}

// +kubebuilder:object:root=true

// ProxyGroupList is a list of ProxyGroups.
type ProxyGroupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []ProxyGroup `json:"items"`
}

func init() {
	SchemeBuilder.Register(func(s *runtime.Scheme) error {
		s.AddKnownTypes(SchemeGroupVersion, &ProxyGroup{}, &ProxyGroupList{})
		return nil
	})
}
