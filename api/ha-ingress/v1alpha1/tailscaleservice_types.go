// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
)

// Finalizer holds a TailscaleService, and the Ingress or Service that it was made for, until its name is released.
// It also holds a Tailnet on which this cluster may own a Tailscale Service.
const Finalizer = "ha-ingress.tailscale.com/cleanup"

// The conditions that Tailscale's own operator sets on a Service that an ingress group exposes, and their reasons.
const (
	ConditionIngressSvcValid      = "TailscaleIngressSvcValid"
	ConditionIngressSvcConfigured = "TailscaleIngressSvcConfigured"

	ReasonIngressSvcValid      meta.Reason = "IngressSvcValid"
	ReasonIngressSvcInvalid    meta.Reason = "IngressSvcInvalid"
	ReasonIngressSvcConfigured meta.Reason = "IngressSvcConfigured"
	ReasonIngressSvcNoBackends meta.Reason = "IngressSvcNoBackendsConfigured"
)

// TailscaleServiceSpec says what to serve under a name. It has either listeners or a passthrough.
type TailscaleServiceSpec struct {
	// ProxyGroup names the ingress group that serves it.
	// +kubebuilder:validation:MinLength=1
	// +required
	ProxyGroup string `json:"proxyGroup"`

	// Hostname is the first label of its MagicDNS name. It defaults to <namespace>-<name>.
	// +optional
	Hostname string `json:"hostname,omitempty"`

	// Tags are those of the Tailscale Service. They default to the operator's --proxy-tags.
	// +listType=atomic
	// +optional
	Tags []proxyv1alpha1.Tag `json:"tags,omitempty"`

	// Listeners are the TCP ports to serve.
	// +kubebuilder:validation:MaxItems=256
	// +listType=map
	// +listMapKey=port
	// +optional
	Listeners []Listener `json:"listeners,omitempty"`

	// Passthrough forwards every port and protocol, UDP included, to one Service.
	// +optional
	Passthrough *Passthrough `json:"passthrough,omitempty"`
}

// Protocol is what clients speak to a listener.
// +kubebuilder:validation:Enum=HTTP;HTTPS;TCP;TLS
type Protocol string

const (
	// ProtocolHTTP routes requests by path.
	ProtocolHTTP Protocol = "HTTP"
	// ProtocolHTTPS terminates TLS, and routes requests by path.
	ProtocolHTTPS Protocol = "HTTPS"
	// ProtocolTCP forwards connections.
	ProtocolTCP Protocol = "TCP"
	// ProtocolTLS terminates TLS, and forwards connections.
	ProtocolTLS Protocol = "TLS"
)

// Listener serves one port. It has exactly one of routes, backend and redirectToHTTPS.
type Listener struct {
	// Port is the port on the tailnet.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +required
	Port int32 `json:"port"`

	// Protocol is HTTP, HTTPS, TCP, or TLS, which is terminated and then forwarded as TCP.
	// +required
	Protocol Protocol `json:"protocol"`

	// Routes send HTTP and HTTPS requests to backends. The longest matching path wins.
	// +kubebuilder:validation:MaxItems=2048
	// +listType=atomic
	// +optional
	Routes []Route `json:"routes,omitempty"`

	// Backend takes all that the listener receives.
	// +optional
	Backend *Backend `json:"backend,omitempty"`

	// RedirectToHTTPS answers every HTTP request with a redirect to port 443.
	// +optional
	RedirectToHTTPS bool `json:"redirectToHTTPS,omitempty"`

	// ProxyProtocol is the version of the PROXY protocol that tells a TCP or TLS backend the client's address.
	// +kubebuilder:validation:Enum=1;2
	// +optional
	ProxyProtocol int32 `json:"proxyProtocol,omitempty"`
}

// PathType says how a route's path is matched.
// +kubebuilder:validation:Enum=Prefix;Exact
type PathType string

const (
	// PathPrefix matches the path and all below it: /foo matches /foo/bar, but not /foobar.
	PathPrefix PathType = "Prefix"
	// PathExact matches the path alone. A path that ends in a slash cannot be exact.
	PathExact PathType = "Exact"
)

// Route sends a path to a backend, which sees the whole path.
type Route struct {
	// Path defaults to /.
	// +optional
	Path string `json:"path,omitempty"`

	// PathType defaults to Prefix.
	// +optional
	PathType PathType `json:"pathType,omitempty"`

	// Backend takes the requests. While it is missing, they get 502 and other routes are not affected.
	// +required
	Backend Backend `json:"backend"`
}

// Backend is a port of a Service in the same namespace.
type Backend struct {
	// Service is the Service's name.
	// +required
	Service string `json:"service"`

	// Port is the number or the name of one of its ports.
	// +required
	Port intstr.IntOrString `json:"port"`

	// Protocol is what an HTTP or HTTPS listener speaks to the backend. HTTPS is encrypted but not verified.
	// It defaults to HTTPS for port 443, a port named https or https-*, and appProtocol https.
	// +kubebuilder:validation:XValidation:rule="self in ['HTTP', 'HTTPS']",message="must be HTTP or HTTPS"
	// +optional
	Protocol Protocol `json:"protocol,omitempty"`
}

// Passthrough forwards packets at layer 3.
type Passthrough struct {
	// Service names a Service with a ClusterIP in the same namespace. It is advertised while it has a ready endpoint.
	// +required
	Service string `json:"service"`
}

// TailscaleServiceStatus says where the Tailscale Service can be reached. FQDN, addresses and ports are set
// only while a replica serves it.
type TailscaleServiceStatus struct {
	meta.Status `json:",inline"`

	// Hostname is the name that this object holds. No other object in the cluster can take it on the same tailnet.
	// +optional
	Hostname string `json:"hostname,omitempty"`

	// Tailnet is that of its ProxyGroup. It is empty for the operator's own.
	// +optional
	Tailnet string `json:"tailnet,omitempty"`

	// Clusters is the number of clusters that own the Tailscale Service, or zero until this one does.
	// +optional
	Clusters int32 `json:"clusters,omitempty"`

	// FQDN is its MagicDNS name.
	// +optional
	FQDN string `json:"fqdn,omitempty"`

	// Addresses are its tailnet addresses, IPv4 first.
	// +listType=atomic
	// +optional
	Addresses []string `json:"addresses,omitempty"`

	// Ports are the listeners that are served. One that terminates TLS is listed once the certificate exists.
	// +listType=atomic
	// +optional
	Ports []int32 `json:"ports,omitempty"`

	// ServingReplicas is the number of replicas that have applied its config and advertise it.
	// +optional
	ServingReplicas int32 `json:"servingReplicas"`
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=tailscale,shortName=tssvc
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="FQDN",type=string,JSONPath=`.status.fqdn`
// +kubebuilder:printcolumn:name="Group",type=string,JSONPath=`.spec.proxyGroup`
// +kubebuilder:printcolumn:name="Serving",type=integer,JSONPath=`.status.servingReplicas`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`

// TailscaleService is a name on the tailnet, with addresses of its own, that an ingress ProxyGroup serves.
type TailscaleService struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +required
	Spec TailscaleServiceSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status TailscaleServiceStatus `json:"status,omitzero"`
}

// +kubebuilder:object:root=true

// TailscaleServiceList is a list of TailscaleServices.
type TailscaleServiceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []TailscaleService `json:"items"`
}

func init() {
	SchemeBuilder.Register(func(s *runtime.Scheme) error {
		s.AddKnownTypes(SchemeGroupVersion, &TailscaleService{}, &TailscaleServiceList{})
		return nil
	})
}
