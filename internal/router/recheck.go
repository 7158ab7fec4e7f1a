// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"sync"
	"time"
)

// recheck judges a request or a connection again for as long as it stays open.
type recheck struct {
	mu sync.Mutex
	// timer is nil once it is stopped.
	timer *time.Timer
}

// start calls admitted at intervals, until that returns false or stop is called.
func (r *recheck) start(admitted func() bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.timer = time.AfterFunc(recheckInterval, func() {
		again := admitted()
		r.mu.Lock()
		defer r.mu.Unlock()
		if again && r.timer != nil {
			r.timer.Reset(recheckInterval)
		}
	})
}

func (r *recheck) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.timer.Stop()
	r.timer = nil
}
