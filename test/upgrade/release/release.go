// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package release gives tests the last release, which hack/last-release.sh names.
package release

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// Unpack returns the directory of the release's source tree, with each of programs built in its bin/. The working
// directory must be inside the repository.
func Unpack(ctx context.Context, programs ...string) (string, error) {
	root, err := output(ctx, "go", "list", "-m", "-f", "{{.Dir}}")
	if err != nil {
		return "", err
	}
	return output(ctx, filepath.Join(root, "hack", "last-release.sh"), programs...)
}

func output(ctx context.Context, program string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", cmd, err, strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSpace(string(stdout)), nil
}
