// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package testenv

import (
	"context"
	"errors"
	"fmt"
	"sync"
)

// Upgrade replaces Options.Release with the working tree, in place: it stops the manager, applies the manifests, and
// starts the new manager. The API server, the tailnets and the proxies keep running.
func (e *Env) Upgrade() error {
	if e.options.Release == "" {
		return errors.New("the working tree is already installed")
	}
	if err := e.StopManager(); err != nil {
		return fmt.Errorf("stopping the release's manager: %w", err)
	}
	e.options.Release, e.binary = "", sync.OnceValues(e.findManager)

	ctx, cancel := context.WithTimeout(context.Background(), setUpTimeout)
	defer cancel()
	if err := e.install(ctx); err != nil {
		return fmt.Errorf("upgrading the manifests: %w", err)
	}
	return e.StartManager()
}
