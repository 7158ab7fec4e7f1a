// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package v1alpha1

const (
	// Finalizer is on an object and on its native twin, so that deleting either one deletes the other.
	Finalizer = "tailscale.com/cleanup"
	// LabelMirror is "true" on a twin. An owner reference would not survive a restore from backup.
	LabelMirror = "tailscale.com/mirror"
)
