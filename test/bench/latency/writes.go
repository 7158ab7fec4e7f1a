// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	writesScenario = "Writes for one more Ingress"
	writesTarget   = 25
	writesRounds   = 5
	// quiet is longer than the operator, kubelet or a proxy pauses while it has work to do for an Ingress.
	quiet = 3 * time.Second
)

var (
	writeVerbs = sets.New[model.LabelValue]("POST", "PUT", "PATCH", "APPLY", "DELETE")
	// uncounted are the writes that an idle cluster makes, or that store nothing.
	uncounted = sets.New("leases", "nodes/status", "tokenreviews", "subjectaccessreviews", "serviceaccounts/token")
)

// writes counts requests by their verb and resource.
type writes map[string]int

func (w writes) total() (sum int) {
	for _, count := range w {
		sum += count
	}
	return sum
}

// reportWrites prints what everyone writes to the API server for one more Ingress on a group, from the apply onwards.
func (b *bench) reportWrites(ctx context.Context) error {
	if err := b.clear(ctx); err != nil {
		return err
	}
	if err := b.prepare(ctx, round{scenarios: []scenario{{name: writesScenario, prepare: ingressGroup}}}); err != nil {
		return err
	}
	var costs []writes
	for i := range writesRounds + 1 {
		cost, err := b.countWrites(ctx, fmt.Sprint("app-", i))
		if err != nil {
			return err
		}
		if i > 0 { // The first also creates the group's ACME account.
			costs = append(costs, cost)
		}
	}
	slices.SortFunc(costs, func(a, b writes) int { return a.total() - b.total() })
	median := costs[writesRounds/2]
	fmt.Printf("\n%s, over %d applies: %d (%d to %d). Target: %d. Met: %s\n", writesScenario, writesRounds,
		median.total(), costs[0].total(), costs[writesRounds-1].total(), writesTarget, verdict(median.total() <= writesTarget))
	for _, kind := range slices.Sorted(maps.Keys(median)) {
		fmt.Printf("%4d %s\n", median[kind], kind)
	}
	return nil
}

func (b *bench) countWrites(ctx context.Context, name string) (writes, error) {
	before, err := b.writesOnceQuiet(ctx)
	if err != nil {
		return nil, err
	}
	ns := b.namespaces[0]
	if _, err := ns.Apply(ctx, httpsIngress(name)); err != nil {
		return nil, err
	}
	if err := firstSuccess(ctx, fromLaptop("https")(b.cluster, ns, name)); err != nil {
		return nil, fmt.Errorf("%s never answered: %w", name, err)
	}
	after, err := b.writesOnceQuiet(ctx)
	for kind := range after {
		if after[kind] -= before[kind]; after[kind] == 0 {
			delete(after, kind)
		}
	}
	return after, err
}

// writesOnceQuiet returns the API server's counts when they have stopped changing.
func (b *bench) writesOnceQuiet(ctx context.Context) (writes, error) {
	var last writes
	for range patience / quiet {
		now, err := b.writesSoFar(ctx)
		if err != nil || maps.Equal(now, last) {
			return now, err
		}
		last = now
		time.Sleep(quiet)
	}
	return nil, fmt.Errorf("the cluster has not stopped writing in %s", patience)
}

func (b *bench) writesSoFar(ctx context.Context) (writes, error) {
	metrics, err := b.cluster.Kubectl(ctx, "", "get", "--raw", "/metrics")
	if err != nil {
		return nil, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(metrics.Stdout))
	if err != nil {
		return nil, err
	}
	samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, families["apiserver_request_total"])
	counts := writes{}
	for _, sample := range samples {
		verb, resource := sample.Metric["verb"], path.Join(string(sample.Metric["resource"]), string(sample.Metric["subresource"]))
		if writeVerbs.Has(verb) && !uncounted.Has(resource) {
			counts[fmt.Sprint(verb, " ", resource)] += int(sample.Value)
		}
	}
	return counts, err
}
