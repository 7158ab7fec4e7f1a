// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Command demo installs the operator, applies the samples, fetches their pages over WireGuard, and cleans up.
// On a host that cannot run containers it shows what it can with simulated proxies. Run it with `make demo`.
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
)

func main() {
	// Signals stay caught to the end, so that a second one cannot cut the clean-up short.
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	switch err := run(ctx); {
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "\nThe demo was interrupted.")
		os.Exit(130)
	case err != nil:
		fmt.Fprintln(os.Stderr, "\nThe demo failed:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	obstacle, err := exec.CommandContext(ctx, sandboxCommand, "check").CombinedOutput()
	switch {
	case err == nil:
		return inSandbox(ctx)
	case len(obstacle) == 0:
		return fmt.Errorf("%w; run `make demo` at the top of the repository", err)
	}
	return simulated(ctx, strings.TrimSpace(string(obstacle)))
}
