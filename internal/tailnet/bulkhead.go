// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package tailnet

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
)

// callsWhileHanging is well below the number of a controller's workers.
const callsWhileHanging = 4

// bulkhead keeps a tailnet whose calls hang from taking up the workers that other tailnets' objects need. After a
// time-out, and until a call ends otherwise, it lets a few calls through and fails the rest at once.
type bulkhead struct {
	base     http.RoundTripper
	hanging  atomic.Bool
	inFlight atomic.Int32
}

func (b *bulkhead) RoundTrip(request *http.Request) (*http.Response, error) {
	defer b.inFlight.Add(-1)
	if b.inFlight.Add(1) > callsWhileHanging && b.hanging.Load() {
		return nil, context.DeadlineExceeded
	}
	response, err := b.base.RoundTrip(request)
	b.hanging.Store(errors.Is(err, context.DeadlineExceeded))
	return response, err
}
