// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package validation

import (
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
)

// CheckConnector returns what is wrong with the spec of a Connector.
func CheckConnector(spec *proxyv1alpha1.ConnectorSpec) intent.Findings {
	_, findings := intent.ParseConnector(spec)
	return findings
}
