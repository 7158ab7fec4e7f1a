// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package validation checks the operator's custom resources. The webhooks, the reconcilers and the plugin call the same
// functions, so they agree on what is valid. ProxyClasses are checked by package proxyclass. It does no I/O.
package validation

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tailnet-operator/tailnet-operator/internal/intent"
)

var specPath = field.NewPath("spec")

// checker has the rules of this package as its methods.
type checker struct{ intent.Checker }
