// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package proxy holds the controllers of the proxy.tailscale.com group, and those that give a Service or an
// Ingress a proxy of its own.
package proxy
