// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package tailnet

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
)

// callsWhileHanging limits the concurrent calls to a tailnet that is timing
// out. It is well below a controller's number of workers.
const callsWhileHanging = 4

// bulkhead stops a tailnet whose calls hang from occupying the workers that objects on other tailnets need. After
// a call times out, it allows only callsWhileHanging concurrent calls and fails the rest immediately. The limit
// is lifted when a call ends without timing out.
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
