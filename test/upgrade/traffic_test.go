// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build e2e

package upgrade

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
	"github.com/tailnet-operator/tailnet-operator/test/e2e/samples"
)

const (
	// patience is how long a request in a loop may take before it counts as lost.
	patience = 3 * time.Second
	// freshAnswers is how many requests show that a loop is running.
	freshAnswers = 10
)

// traffic holds a request through each sample that carries traffic, by the sample's name.
type traffic map[string]rig.Request

func trafficOf(cluster *rig.Rig, ns *rig.Namespace, all []samples.Sample) traffic {
	requests := traffic{}
	for _, sample := range all {
		switch {
		case sample.URL != "":
			requests[sample.String()] = cluster.Get(sample.URL)
		case sample.Egress != "":
			requests[sample.String()] = ns.GetService("tcp4", sample.Egress)
		}
	}
	return requests
}

// await waits until every request has been answered several times in a row.
func (t traffic) await(ctx context.Context) {
	GinkgoHelper()
	for name, request := range t {
		Eventually(ctx, request).MustPassRepeatedly(3).Should(Succeed(), name)
	}
}

// during repeats the requests while do runs, starting before it and ending after it, and returns the tally of each.
func (t traffic) during(ctx context.Context, do func()) map[string]rig.Tally {
	GinkgoHelper()
	loops := map[string]*rig.Loop{}
	for name, request := range t {
		loops[name] = rig.StartLoop(ctx, patience, request)
		defer func() { AddReportEntry(name, loops[name].Stop()) }()
	}
	awaitAnswers := func() map[string]rig.Tally {
		tallies := map[string]rig.Tally{}
		for name, loop := range loops {
			Eventually(ctx, loop.Tally).Should(HaveField("Answered", BeNumerically(">=", loop.Tally().Answered+freshAnswers)), name)
			tallies[name] = loop.Tally()
		}
		return tallies
	}
	awaitAnswers()
	do()
	return awaitAnswers()
}
