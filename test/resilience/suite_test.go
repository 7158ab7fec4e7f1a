// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package resilience checks that the operator leaks nothing and sticks on nothing, wherever it is killed and whatever
// users and the admin API do meanwhile.
package resilience

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/test/fixture"
	"github.com/tailnet-operator/tailnet-operator/test/testenv"
)

var (
	wire = &tripwire{}
	env  = fixture.NewSuite(testenv.Options{
		Intercept: wire.intercept,
		// A certificate is retired by the usual steps, without the wait between them.
		ManagerFlags: []string{"--certificate-retention=1ms"},
	})
)

func TestResilience(t *testing.T) {
	if testing.Short() {
		t.Skip("it restarts the manager hundreds of times")
	}
	RegisterFailHandler(Fail)
	RunSpecs(t, "Resilience")
}
