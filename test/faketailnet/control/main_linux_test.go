// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package control_test

import (
	"testing"

	"github.com/tailnet-operator/tailnet-operator/test/netns"
)

func TestMain(m *testing.M) {
	errUnsealed = netns.Seal()
	m.Run()
}
