// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package peer finds Tailscale's operator, for the benchmarks and tests that compare it with this one. No part of it
// is in this repository: the user supplies its binary, and its manifest is read from the tailscale.com module at run
// time.
package peer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// Binary returns the absolute path of the program that $PEER names, or "" if that is not set.
func Binary() (string, error) {
	name := os.Getenv("PEER")
	if name == "" {
		return "", nil
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("PEER must name a binary from `CGO_ENABLED=0 go install tailscale.com/cmd/k8s-operator@v1.102.5`: %w", err)
	}
	return filepath.Abs(path)
}

// Manifest returns the objects that install the peer, in order. The working directory must be inside the repository.
func Manifest() ([]*unstructured.Unstructured, error) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "tailscale.com").Output()
	if err != nil {
		return nil, fmt.Errorf("find the tailscale.com module: %w", err)
	}
	text, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(module)), "cmd/k8s-operator/deploy/manifests/operator.yaml"))
	if err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(text)); ; {
		obj := &unstructured.Unstructured{}
		switch err := decoder.Decode(&obj.Object); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, fmt.Errorf("read the peer's manifest: %w", err)
		case len(obj.Object) > 0:
			objects = append(objects, obj)
		}
	}
}
