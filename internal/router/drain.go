// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"context"
	"slices"
	"time"
)

const (
	// idleGrace gives a busy client the time to learn from a response that its connection ends. Closing the connection
	// under it could lose a request.
	idleGrace = time.Second
	drainPoll = 20 * time.Millisecond
)

// Drain ends keep-alive, and returns when the connections that are open now have ended. When ctx ends it closes them: once
// the proxy has withdrawn, their clients would wait for ever. New connections are still served, for one request each.
func (r *Router) Drain(ctx context.Context) {
	r.conns.draining.Store(true)
	began, left := time.Now(), r.conns.all()
	ticker := time.NewTicker(drainPoll)
	defer ticker.Stop()
	for len(left) > 0 {
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
		left = slices.DeleteFunc(left, func(c *conn) bool {
			if ctx.Err() != nil || (c.idle.Load() && time.Since(began) > idleGrace) {
				_ = c.Close()
			}
			return !r.conns.isOpen(c)
		})
	}
}
