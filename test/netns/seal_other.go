// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build !linux

package netns

import "errors"

// Seal always fails here.
func Seal() error { return errors.New("network namespaces need Linux: use a Linux VM") }
