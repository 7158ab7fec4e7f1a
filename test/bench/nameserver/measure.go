// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/tailnet-operator/tailnet-operator/internal/dnsrecords"
)

const (
	swapInterval = 250 * time.Millisecond
	// patience is how long a server may take to start or to reload.
	patience = 10 * time.Second
)

// bench is what all servers are given.
type bench struct {
	root, queries string
	volume        volume
	editions      [2]edition
}

// sample is one run of dnsperf against a fresh process.
type sample struct {
	load
	cpu time.Duration
	// reloads counts the swaps, each of which was seen to take effect.
	reloads int
}

func newBench(root string) (*bench, error) {
	b := &bench{
		root: root, queries: filepath.Join(root, "queries"), volume: volume(filepath.Join(root, dnsrecords.Dir)),
		editions: [2]edition{newEdition(1), newEdition(2)},
	}
	return b, errors.Join(os.Mkdir(string(b.volume), 0o755), os.WriteFile(b.queries, queryList(), 0o644))
}

// after returns the edition that is served after some swaps.
func (b *bench) after(swaps int) edition { return b.editions[swaps%len(b.editions)] }

// measure starts a server, puts it under load, and stops it.
func (b *bench) measure(ctx context.Context, s server, duration time.Duration, swapping bool) (sample, error) {
	if err := b.volume.project(b.after(0).files); err != nil {
		return sample{}, err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	cmd, err := s.command(running, b.root)
	if err != nil {
		return sample{}, err
	}
	var log bytes.Buffer
	cmd.Stdout, cmd.Stderr = &log, &log
	if err := cmd.Start(); err != nil {
		return sample{}, fmt.Errorf("start %s (ours and Tailscale's must be built with CGO_ENABLED=0): %w", s.name, err)
	}
	measured, err := b.observe(ctx, cmd.Process.Pid, duration, swapping)
	stop()
	_ = cmd.Wait() // It was killed, or its log says why it ended.
	if err != nil {
		const tail = 2000
		return sample{}, fmt.Errorf("%s: %w\nIts log ends:\n%s", s.name, err, log.Bytes()[max(0, log.Len()-tail):])
	}
	return measured, nil
}

func (b *bench) observe(ctx context.Context, pid int, duration time.Duration, swapping bool) (s sample, err error) {
	if err := await(ctx, b.after(0)); err != nil {
		return s, fmt.Errorf("it did not start to answer: %w", err)
	}
	before, err := cpuTime(pid)
	if err != nil {
		return s, err
	}
	group, running := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		s.load, err = dnsperf(running, b.queries, duration)
		return err
	})
	if swapping {
		group.Go(func() (err error) {
			s.reloads, err = b.swap(running, duration)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return s, err
	}
	after, err := cpuTime(pid)
	if err != nil {
		return s, err
	}
	s.cpu = after - before
	// dnsperf reads only the response codes.
	return s, b.after(s.reloads).check(ctx, recordCount)
}

// swap replaces the records repeatedly, each time waiting until the new ones are served, and returns
// the number of swaps.
func (b *bench) swap(ctx context.Context, duration time.Duration) (int, error) {
	// No swap starts so late that it would miss the load.
	end, tick := time.Now().Add(duration-swapInterval), time.Tick(swapInterval)
	for swaps := 0; ; swaps++ {
		if <-tick; time.Now().After(end) {
			return swaps, nil
		}
		next := b.after(swaps + 1)
		if err := b.volume.project(next.files); err != nil {
			return swaps, err
		}
		if err := await(ctx, next); err != nil {
			return swaps, fmt.Errorf("swap %d did not take effect: %w", swaps+1, err)
		}
	}
}

// await returns once the server answers from an edition.
func await(ctx context.Context, e edition) error {
	var last error
	if err := wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		last = e.check(ctx, 1)
		return last == nil, nil
	}); err != nil {
		return errors.Join(last, err)
	}
	return nil
}
