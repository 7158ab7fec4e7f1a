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

// Finalizer holds an object until its proxies have left the tailnet.
const Finalizer = "proxy.tailscale.com/cleanup"
