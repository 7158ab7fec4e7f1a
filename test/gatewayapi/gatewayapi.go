// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package gatewayapi finds the CRDs of the Gateway API release that go.mod names.
package gatewayapi

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// Channel is one of the two sets of CRDs.
type Channel string

// The channels. Only the experimental one has the field for retries.
const (
	Standard     Channel = "standard"
	Experimental Channel = "experimental"
)

// CRDs returns the files of a channel's CRDs in the group gateway.networking.k8s.io. dir is any directory of this module.
func (c Channel) CRDs(ctx context.Context, dir string) ([]string, error) {
	list := exec.CommandContext(ctx, "go", "list", "-f", "{{.Module.Dir}}", "sigs.k8s.io/gateway-api/apis/v1")
	list.Dir = dir
	module, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("find the module of Gateway API: %w", err)
	}
	// The pattern leaves out the admission policy, whose file starts with vap.
	files, err := filepath.Glob(filepath.Join(strings.TrimSpace(string(module)), "config", "crd", string(c), "gateway.networking.k8s.io_[^v]*.yaml"))
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("the module of Gateway API has no CRDs for the channel %s", c)
	}
	return files, err
}
