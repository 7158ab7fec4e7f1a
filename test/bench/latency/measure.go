// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
)

const (
	// The clock's resolution is minInterval, or one part in resolution of the time so far if that is more. Attempts
	// would otherwise pile up by the thousand while many objects wait for kubelet.
	minInterval = 50 * time.Millisecond
	resolution  = 100
	// patience allows for an operator that waits for kubelet several times over.
	patience = 4 * kubeletPeriod
)

// result is how long each of a scenario's applies took to be answered.
type result struct {
	scenario
	times []time.Duration
}

// bench runs rounds against whichever operator a cluster has.
type bench struct {
	cluster *rig.Rig
	applies int
	// namespaces are those that the last round left behind.
	namespaces []*rig.Namespace
}

// run measures a round, once it has removed the one before.
func (b *bench) run(ctx context.Context, r round) ([]result, error) {
	if err := b.clear(ctx); err != nil {
		return nil, err
	}
	if err := b.prepare(ctx, r); err != nil {
		return nil, err
	}
	applies := min(b.applies, cmp.Or(r.mostApplies, b.applies))
	results := make([]result, len(r.scenarios))
	for i, s := range r.scenarios {
		results[i] = result{s, make([]time.Duration, applies)}
	}
	clocks, ctx := errgroup.WithContext(ctx)
	clocks.Go(func() error {
		began := time.Now()
		// The scenarios take turns. Each apply has its own clock, so that none need wait for an earlier one's answer.
		for turn, offset := range spread(r.window, applies*len(r.scenarios)) {
			select {
			case <-time.After(time.Until(began.Add(offset))):
			case <-ctx.Done():
				return ctx.Err()
			}
			which, number := turn%len(r.scenarios), turn/len(r.scenarios)
			s, ns, name := results[which], b.namespaces[which], fmt.Sprint("app-", number)
			applied := time.Now()
			if _, err := ns.Apply(ctx, s.manifest(name)); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
			measure := func() (err error) {
				if s.times[number], err = s.clock(ctx, b.cluster, ns, name, applied); err != nil {
					return fmt.Errorf("%s: %s never answered: %w", s.name, name, err)
				}
				return nil
			}
			if s.settled == nil {
				clocks.Go(measure)
				continue
			}
			if err := measure(); err != nil {
				return err
			}
			if err := rig.Await(ctx, func(ctx context.Context) error { return s.settled(ctx, b.cluster, ns.Key(name)) }); err != nil {
				return fmt.Errorf("%s: %s never settled: %w", s.name, name, err)
			}
		}
		return nil
	})
	return results, clocks.Wait()
}

func (b *bench) prepare(ctx context.Context, r round) error {
	for range r.scenarios {
		ns, err := b.cluster.NewNamespace(ctx, "bench")
		if err != nil {
			return err
		}
		b.namespaces = append(b.namespaces, ns)
	}
	group, ctx := errgroup.WithContext(ctx)
	for i, s := range r.scenarios {
		group.Go(func() error {
			if err := s.prepare(ctx, b.cluster, b.namespaces[i]); err != nil {
				return fmt.Errorf("prepare %s: %w", s.name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// clear removes all that the last round made, even if ctx has ended.
func (b *bench) clear(ctx context.Context) error {
	var group errgroup.Group
	for _, ns := range b.namespaces {
		group.Go(func() error { return ns.Delete(context.WithoutCancel(ctx)) })
	}
	b.namespaces = nil
	return group.Wait()
}

// spread returns a random moment in each of n equal parts of a window. The moments cover the window evenly, but do not
// line up with any periodic work in the cluster.
func spread(window time.Duration, n int) []time.Duration {
	offsets := make([]time.Duration, n)
	for i := range offsets {
		offsets[i] = (time.Duration(i)*window + rand.N(max(window, 1))) / time.Duration(n)
	}
	return offsets
}

// clock returns the time from start, when an object's apply began, until the object answers.
func (s scenario) clock(ctx context.Context, cluster *rig.Rig, ns *rig.Namespace, name string, start time.Time) (time.Duration, error) {
	if s.startAfter != nil {
		if err := s.startAfter(ctx, cluster, ns.Key(name)); err != nil {
			return 0, err
		}
		start = time.Now()
	}
	err := firstSuccess(ctx, s.request(cluster, ns, name))
	return time.Since(start), err
}

// firstSuccess returns as soon as an attempt succeeds. Attempts overlap, because one whose first packet is dropped
// waits a second to send it again.
func firstSuccess(ctx context.Context, request rig.Request) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	began, results, next := time.Now(), make(chan error), time.NewTimer(0)
	var last error
	for {
		select {
		case <-next.C:
			next.Reset(max(minInterval, time.Since(began)/resolution))
			go func() {
				select {
				case results <- request(ctx):
				case <-ctx.Done():
				}
			}()
		case last = <-results:
			if last == nil {
				return nil
			}
		case <-ctx.Done():
			return errors.Join(ctx.Err(), last)
		}
	}
}
