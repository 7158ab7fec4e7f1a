// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
)

const (
	// Applies are spaced at random, so that they do not fall in step with any of the cluster's periodic work.
	minSpacing, maxSpacing = time.Second, 3 * time.Second
	// attemptInterval is the clock's resolution.
	attemptInterval = 50 * time.Millisecond
)

// run returns how long each apply took to be answered. It removes all that it made.
func (s scenario) run(ctx context.Context, cluster *rig.Rig, applies int) (times []time.Duration, err error) {
	ns, err := cluster.NewNamespace(ctx, "bench")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, ns.Delete(context.WithoutCancel(ctx))) }()
	if err := s.prepare(ctx, ns); err != nil {
		return nil, err
	}
	for i := range applies {
		time.Sleep(minSpacing + rand.N(maxSpacing-minSpacing))
		name := fmt.Sprint("app-", i)
		start := time.Now()
		if _, err := ns.Apply(ctx, s.manifest(name)); err != nil {
			return nil, err
		}
		if s.startAfter != nil {
			if err := s.startAfter(ctx, cluster, ns.Key(name)); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			start = time.Now()
		}
		if err := firstSuccess(ctx, s.request(cluster, ns, name)); err != nil {
			return nil, fmt.Errorf("%s never answered: %w", name, err)
		}
		times = append(times, time.Since(start))
	}
	return times, nil
}

// firstSuccess returns as soon as an attempt succeeds. Attempts overlap, because one whose first packet is dropped
// waits a second to send it again.
func firstSuccess(ctx context.Context, request rig.Request) error {
	ctx, cancel := context.WithTimeout(ctx, rig.Timeout)
	defer cancel()
	results, ticks := make(chan error), time.Tick(attemptInterval)
	var last error
	for {
		select {
		case <-ticks:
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
