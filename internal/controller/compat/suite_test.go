// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package compat_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/test/fixture"
	"github.com/tailnet-operator/tailnet-operator/test/testenv"
)

var env = fixture.NewSuite(testenv.Options{})

func TestMirror(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "The tailscale.com group")
}
