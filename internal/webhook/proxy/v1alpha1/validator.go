// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package v1alpha1

import (
	"context"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/webhook"
)

// specValidator validates a kind in one API group, with the check that the kind's reconciler also calls.
func specValidator[T client.Object, Spec any](check func(*Spec) intent.Findings, spec func(T) *Spec) webhook.Validator[T, *Spec] {
	return webhook.Validator[T, *Spec]{
		Part: spec,
		Check: func(_ context.Context, obj T) ([]string, field.ErrorList) {
			findings := check(spec(obj))
			return findings.Warnings.Messages(), findings.Errors
		},
	}
}
