// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package fakeproxy_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"tailscale.com/ipn"
	"tailscale.com/tailcfg"
)

// uniqueName lets a benchmark run more than once on the same cluster.
func uniqueName() string { return "bench-" + strings.ToLower(rand.Text()[:8]) }

func BenchmarkBoot500StatefulSets(b *testing.B) {
	for b.Loop() {
		fleets := make([]*fleet, 500)
		for i := range fleets {
			fleets[i] = newFleet(b, uniqueName())
			fleets[i].start(1)
		}
		for _, f := range fleets {
			f.Eventually(f.state).WithArguments(0).Should(HaveKey("device_fqdn"))
		}
	}
}

func BenchmarkReload3000Services(b *testing.B) {
	f := newFleet(b, uniqueName(), serveFile)
	f.run(2)
	for round := 0; b.Loop(); round++ {
		backend := fmt.Sprintf("10.96.0.9:%d", 10000+round)
		config := ipn.ServeConfig{Services: map[tailcfg.ServiceName]*ipn.ServiceConfig{}}
		for i := range 3000 {
			config.Services[tailcfg.ServiceName(fmt.Sprintf("svc:bench-%d", i))] = &ipn.ServiceConfig{
				TCP: map[uint16]*ipn.TCPPortHandler{80: {TCPForward: backend}},
			}
		}
		raw, err := json.Marshal(config)
		f.Expect(err).NotTo(HaveOccurred())
		f.share("serve", string(raw))
		f.stamp()
		f.Eventually(f.serveEcho).Should(ContainSubstring(backend))
	}
}
