// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// problem is why a condition is false. The zero value means that it is true.
type problem struct{ reason, message string }

func problemOf[Reason ~string](reason Reason, format string, args ...any) problem {
	return problem{string(reason), fmt.Sprintf(format, args...)}
}

func (p problem) exists() bool { return p.reason != "" }

// The types of condition that all of Gateway API's kinds share. Each is also its own reason when it is true.
const (
	accepted     = "Accepted"
	resolvedRefs = "ResolvedRefs"
	programmed   = "Programmed"
)

// condition returns a condition that is false for the problem, and otherwise true with the message fine.
func (p problem) condition(conditionType, fine string) metav1.Condition {
	if p.exists() {
		return metav1.Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: p.reason, Message: verdict.Truncate(p.message)}
	}
	return problem{conditionType, fine}.holds(conditionType)
}

// holds returns a condition that is true, with the problem's reason.
func (p problem) holds(conditionType string) metav1.Condition {
	return metav1.Condition{Type: conditionType, Status: metav1.ConditionTrue, Reason: p.reason, Message: verdict.Truncate(p.message)}
}

const allResolved = "every reference is valid"
