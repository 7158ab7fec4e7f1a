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
		Intercept: wire.intercept, GatewayAPI: true,
		// A certificate is retired by the usual steps, without the wait between them.
		// The specs use the same hostnames, each in a namespace of its own, so none is held.
		ManagerFlags: []string{"--certificate-retention=1ms", "--hostname-hold=0"},
	})
)

func TestResilience(t *testing.T) {
	if testing.Short() {
		t.Skip("it restarts the manager hundreds of times")
	}
	RegisterFailHandler(Fail)
	RunSpecs(t, "Resilience")
}
