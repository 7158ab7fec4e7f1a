// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package ingressgroup plans what ingress ProxyGroups serve. It does no I/O, and has two halves:
//
//   - a Demand says which Tailscale Services to create, update and release on one tailnet, and gives each object its
//     Registration;
//   - a View says what the replicas of one group should load and advertise, and gives each object its Placement.
//
// The controllers in internal/controller/ha-ingress gather the inputs and apply the results.
package ingressgroup
