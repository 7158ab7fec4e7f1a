// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package meta

// Annotations that the operator keeps on users' objects, so that a backup carries them.
const (
	// AnnotationProvisionedUID holds the UID of the object that proxies were started for. An object that was restored
	// from a backup has another UID, and waits for its proxies' Secrets instead of getting new devices.
	AnnotationProvisionedUID = "proxy.tailscale.com/provisioned-uid"
	// AnnotationOrphanedSince is on resources that the operator keeps after their owner disappeared without its
	// finalizer running. It holds the time, in RFC 3339, from which --orphan-grace counts.
	AnnotationOrphanedSince = "proxy.tailscale.com/orphaned-since"
)
