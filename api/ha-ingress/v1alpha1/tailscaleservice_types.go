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

// Finalizer blocks the deletion of a TailscaleService, and of the Ingress, Service or Gateway that it was generated for,
// until this cluster has given up the Tailscale Service. It is also on a Tailnet on which this cluster may own one.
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
	// ProxyGroup is the name of the ProxyGroup, of type ingress, that serves the Tailscale Service.
	// +kubebuilder:validation:MinLength=1
	// +required
	ProxyGroup string `json:"proxyGroup"`

	// Hostname is the first label of the Tailscale Service's MagicDNS name. It defaults to <namespace>-<name>.
	// +optional
	Hostname string `json:"hostname,omitempty"`

	// Tags are the tailnet tags of the Tailscale Service. They default to the operator's --proxy-tags.
	// +listType=atomic
	// +optional
	Tags []proxyv1alpha1.Tag `json:"tags,omitempty"`

	// Address is the IPv4 address that the Tailscale Service should have, from 100.64.0.0/10. By default the control plane
	// chooses one.
	// +optional
	Address string `json:"address,omitempty"`

	// Listeners are the TCP ports to serve. Set either listeners or passthrough.
	// +kubebuilder:validation:MaxItems=256
	// +listType=map
	// +listMapKey=port
	// +optional
	Listeners []Listener `json:"listeners,omitempty"`

	// Passthrough forwards every port and protocol, including UDP, to one Kubernetes Service. Set either listeners or
	// passthrough.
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

// Listener serves one port. It has exactly one of routes, backend, redirectToHTTPS and router.
type Listener struct {
	// Port is the port that tailnet clients connect to.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +required
	Port int32 `json:"port"`

	// Protocol is HTTP, HTTPS, TCP or TLS. With TLS, the proxy terminates TLS and forwards plain TCP.
	// +required
	Protocol Protocol `json:"protocol"`

	// Routes send HTTP and HTTPS requests to backends. The longest matching path wins.
	// +kubebuilder:validation:MaxItems=2048
	// +listType=atomic
	// +optional
	Routes []Route `json:"routes,omitempty"`

	// Backend receives all of the listener's traffic. Set exactly one of routes, backend and redirectToHTTPS.
	// +optional
	Backend *Backend `json:"backend,omitempty"`

	// RedirectToHTTPS answers every HTTP request with a redirect to port 443.
	// +optional
	RedirectToHTTPS bool `json:"redirectToHTTPS,omitempty"`

	// ProxyProtocol is the version of the PROXY protocol that tells a TCP or TLS backend the client's address.
	// +kubebuilder:validation:Enum=1;2
	// +optional
	ProxyProtocol int32 `json:"proxyProtocol,omitempty"`

	// Router hands the connections of a TCP listener to the group's router. The operator sets it in the TailscaleService
	// that it generates for a Gateway. The router serves no other.
	// +optional
	Router *RouterListener `json:"router,omitempty"`
}

// RouterListener is a port that the router serves.
type RouterListener struct {
	// TailnetCertificate has the group get a certificate for the Tailscale Service's MagicDNS name, for the router to serve.
	// +optional
	TailnetCertificate bool `json:"tailnetCertificate,omitempty"`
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
	// Path is the URL path to match. It defaults to /.
	// +optional
	Path string `json:"path,omitempty"`

	// PathType is Prefix, the default, which also matches every path below this one, or Exact.
	// +optional
	PathType PathType `json:"pathType,omitempty"`

	// Backend receives the matching requests. While the backend is missing, those requests get 502, and other routes are
	// not affected.
	// +required
	Backend Backend `json:"backend"`
}

// Backend is a port of a Service in the same namespace.
type Backend struct {
	// Service is the name of a Service in the same namespace.
	// +required
	Service string `json:"service"`

	// Port is the number or the name of one of the Service's ports.
	// +required
	Port intstr.IntOrString `json:"port"`

	// Protocol is what an HTTP or HTTPS listener speaks to the backend. With HTTPS, the backend's certificate is not
	// verified. The protocol defaults to HTTPS for port 443, a port named https or https-*, and appProtocol https.
	// +kubebuilder:validation:XValidation:rule="self in ['HTTP', 'HTTPS']",message="must be HTTP or HTTPS"
	// +optional
	Protocol Protocol `json:"protocol,omitempty"`
}

// Passthrough forwards packets at layer 3.
type Passthrough struct {
	// Service names a Service with a ClusterIP in the same namespace. The replicas advertise the Tailscale Service only
	// while this Service has a ready endpoint.
	// +required
	Service string `json:"service"`
}

// TailscaleServiceStatus says where the Tailscale Service can be reached. FQDN, addresses and ports are set
// only while a replica serves it.
type TailscaleServiceStatus struct {
	meta.Status `json:",inline"`

	// Hostname is the hostname that is reserved for this object. No other object in the cluster can take it on the same
	// tailnet.
	// +optional
	Hostname string `json:"hostname,omitempty"`

	// Tailnet is the name of the Tailnet that the ProxyGroup is on. It is empty for the operator's default tailnet.
	// +optional
	Tailnet string `json:"tailnet,omitempty"`

	// Clusters is the number of clusters that share the Tailscale Service. It is zero until this cluster is one of them.
	// +optional
	Clusters int32 `json:"clusters,omitempty"`

	// InheritedTags are the tags of a shared Tailscale Service, if they differ from the tags that this object asks for. The
	// first of the clusters that share a Tailscale Service sets its tags.
	// +listType=atomic
	// +optional
	InheritedTags []string `json:"inheritedTags,omitempty"`

	// FQDN is the Tailscale Service's MagicDNS name. It is set once a replica serves it, and stays while the replicas restart.
	// +optional
	FQDN string `json:"fqdn,omitempty"`

	// Addresses are the Tailscale Service's tailnet addresses, IPv4 first.
	// +listType=atomic
	// +optional
	Addresses []string `json:"addresses,omitempty"`

	// Ports are the ports of the listeners that are being served. A listener that terminates TLS is listed once the
	// certificate exists.
	// +listType=atomic
	// +optional
	Ports []int32 `json:"ports,omitempty"`

	// ServingReplicas is the number of replicas that have loaded the Tailscale Service's config and advertise it.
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

// TailscaleService creates a Tailscale Service: a name on the tailnet, with addresses of its own, that an ingress
// ProxyGroup serves.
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
