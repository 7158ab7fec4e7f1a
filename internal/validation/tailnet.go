// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package validation

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
)

// CheckTailnet returns what is wrong with the spec of a Tailnet.
func CheckTailnet(spec *proxyv1alpha1.TailnetSpec) intent.Findings {
	var c checker
	c.CheckName(spec.Credentials.SecretName, "Secret", specPath.Child("credentials", "secretName"))
	if _, err := intent.ParseLoginServer(spec.LoginURL); err != nil {
		c.Errors = append(c.Errors, field.Invalid(specPath.Child("loginUrl"), spec.LoginURL, err.Error()))
	}
	return c.Findings
}
