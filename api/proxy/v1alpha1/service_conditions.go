// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package v1alpha1

import "github.com/tailnet-operator/tailnet-operator/api/meta"

// The condition that Tailscale's own operator sets on a Service with a single proxy, and its reasons.
// It follows Ready, whose reasons are more precise.
const (
	ConditionProxyReady = "TailscaleProxyReady"

	ReasonProxyCreated meta.Reason = "ProxyCreated"
	ReasonProxyPending meta.Reason = "ProxyPending"
	ReasonProxyInvalid meta.Reason = "ProxyInvalid"
	ReasonProxyFailed  meta.Reason = "ProxyFailed"
)

// The conditions that Tailscale's own operator sets on a Service that an egress group carries, and their reasons.
const (
	ConditionEgressSvcValid      = "TailscaleEgressSvcValid"
	ConditionEgressSvcConfigured = "TailscaleEgressSvcConfigured"
	ConditionEgressSvcReady      = "TailscaleEgressSvcReady"

	ReasonEgressSvcValid         meta.Reason = "EgressSvcValid"
	ReasonEgressSvcInvalid       meta.Reason = "EgressSvcInvalid"
	ReasonEgressSvcNotConfigured meta.Reason = "NotConfigured"
	ReasonReadyToRoute           meta.Reason = "ReadyToRouteTraffic"
	ReasonPartiallyReadyToRoute  meta.Reason = "PartiallyReadyToRouteTraffic"
	ReasonNotReadyToRoute        meta.Reason = "NotReadyToRouteTraffic"
)

// Finalizer blocks the deletion of an object until its proxies have left the tailnet.
const Finalizer = "proxy.tailscale.com/cleanup"
