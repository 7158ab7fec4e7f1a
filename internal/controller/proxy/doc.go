// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package proxy holds the controllers of the proxy.tailscale.com group, those that run the single proxy of a Service or
// an Ingress, and those that put egress Services on a ProxyGroup.
package proxy
