// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package intent

import (
	"errors"
	"net/url"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
)

// CheckTailnet returns what is wrong with the spec of a Tailnet.
func CheckTailnet(spec *proxyv1alpha1.TailnetSpec) Findings {
	var r reader
	r.checkName(spec.Credentials.SecretName, "Secret", specPath.Child("credentials", "secretName"))
	if _, err := ParseLoginServer(spec.LoginURL); err != nil {
		r.Errors = append(r.Errors, field.Invalid(specPath.Child("loginUrl"), spec.LoginURL, err.Error()))
	}
	return r.Findings
}

// ParseLoginServer parses the address of a control plane. It returns nil for an empty one, which means Tailscale's.
func ParseLoginServer(server string) (*url.URL, error) {
	if server = strings.TrimSpace(server); server == "" {
		return nil, nil
	}
	if !strings.Contains(server, "://") {
		server = "https://" + server
	}
	parsed, err := url.Parse(strings.TrimRight(server, "/"))
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return nil, errors.New("is not a URL such as https://headscale.example.com")
	}
	return parsed, nil
}
