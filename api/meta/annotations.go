// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package meta

// Annotations that the operator keeps on users' objects and on what it generates for them.
const (
	// AnnotationFQDN holds the MagicDNS name of an exposed Service with a single proxy, while the proxy serves. The operator
	// sets it only on a Service that is not a load balancer, because the status of such a Service has no field for an address.
	AnnotationFQDN = "proxy.tailscale.com/fqdn"
	// AnnotationProvisionedUID holds the UID of the object that proxies were started for. An object that was restored
	// from a backup has another UID, and waits for its proxies' Secrets instead of getting new devices.
	AnnotationProvisionedUID = "proxy.tailscale.com/provisioned-uid"
	// AnnotationOrphanedSince is on resources that the operator keeps after their owner disappeared without its
	// finalizer running. It holds the time, in RFC 3339, from which --orphan-grace counts.
	AnnotationOrphanedSince = "proxy.tailscale.com/orphaned-since"
)
