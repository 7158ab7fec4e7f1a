// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package intent

import (
	"errors"
	"net/url"
	"strings"
)

// ParseLoginServer parses the address of a control plane. It returns nil for an empty one, which means Tailscale's.
func ParseLoginServer(server string) (*url.URL, error) {
	server = strings.TrimSpace(server)
	if server == "" {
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
