// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package meta holds what the status of every kind has in common.
// +kubebuilder:object:generate=true
package meta

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Condition types that follow the kstatus conventions.
const (
	// ConditionReady is true while the object does what its spec asks.
	ConditionReady = "Ready"
	// ConditionReconciling is present while the operator expects to make progress by itself.
	ConditionReconciling = "Reconciling"
	// ConditionStalled is present while someone has to act.
	ConditionStalled = "Stalled"
)

// Status is embedded in the status of every kind.
type Status struct {
	// ObservedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions say whether the object works. Ready is the summary. When Ready is false, its message names the cause.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
