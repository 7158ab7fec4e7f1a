// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build e2e

// Package upgrade upgrades the last release to the working tree under real traffic. It needs a running sandbox with no
// operator: see `make test-upgrade`.
package upgrade

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
)

func TestUpgrade(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(rig.Timeout)
	SetDefaultEventuallyPollingInterval(rig.PollInterval)
	EnforceDefaultTimeoutsWhenUsingContexts()
	logf.SetLogger(GinkgoLogr)
	RunSpecs(t, "Upgrade")
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}
