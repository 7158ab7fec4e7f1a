// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// profiler can be a fixed port, because the benchmark has a network to itself.
const profiler = "127.0.0.1:6060"

// profile saves the manager's CPU profile in slices of a few seconds, which outlive its restarts, until stop is called.
// `go tool pprof PREFIX-*` adds them up.
func profile(ctx context.Context, prefix string) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	slice := 0
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		data, err := fetch(ctx, "http://"+profiler+"/debug/pprof/profile?seconds=3")
		if err != nil {
			return // The manager is not running.
		}
		slice++
		if err := errors.Join(os.MkdirAll(filepath.Dir(prefix), 0o755), os.WriteFile(fmt.Sprintf("%s-%03d.pprof", prefix, slice), data, 0o644)); err != nil {
			fmt.Fprintln(os.Stderr, "Could not save a profile:", err)
		}
	}, 50*time.Millisecond)
	return stop
}

func fetch(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(response.Status)
	}
	return io.ReadAll(response.Body)
}
