// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package v1alpha1

import corev1 "k8s.io/api/core/v1"

// NetworkingMode is how a proxy moves packets.
// +kubebuilder:validation:Enum=Privileged;Capabilities;Userspace
type NetworkingMode string

const (
	// NetworkingPrivileged forwards in the kernel, from a privileged container.
	NetworkingPrivileged NetworkingMode = "Privileged"
	// NetworkingCapabilities forwards in the kernel, with NET_ADMIN and a /dev/net/tun that the node grants.
	NetworkingCapabilities NetworkingMode = "Capabilities"
	// NetworkingUserspace needs no privileges, and cannot carry egress, an exposed Service's UDP ports, or a passthrough.
	NetworkingUserspace NetworkingMode = "Userspace"
)

// Forwarding is how IP forwarding is turned on in a proxy's Pod.
// +kubebuilder:validation:Enum=InitContainer;PodSysctl
type Forwarding string

const (
	// ForwardingInitContainer uses a privileged init container.
	ForwardingInitContainer Forwarding = "InitContainer"
	// ForwardingPodSysctl uses the Pod's sysctls, which the kubelet has to allow.
	ForwardingPodSysctl Forwarding = "PodSysctl"
)

// Networking says how proxies move packets.
type Networking struct {
	// Mode is Privileged, Capabilities or Userspace. It defaults to the operator's --proxy-networking. Without that
	// flag, the default is Userspace for a proxy that serves a single Ingress, and Privileged for every other proxy.
	// +optional
	Mode NetworkingMode `json:"mode,omitempty"`

	// TunResource is a device plugin's resource that gives a container /dev/net/tun, such as example.com/tun. Without
	// it, mode Capabilities needs a container runtime that lets the proxy create that device itself.
	// +optional
	TunResource corev1.ResourceName `json:"tunResource,omitempty"`

	// Forwarding says how IP forwarding is turned on in the Pod. InitContainer, the default, uses a privileged init
	// container. PodSysctl uses the Pod's sysctls, and the kubelet then has to allow the unsafe sysctls
	// net.ipv4.ip_forward and net.ipv6.conf.all.forwarding.
	// +optional
	Forwarding Forwarding `json:"forwarding,omitempty"`
}
