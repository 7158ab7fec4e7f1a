// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"net/http"
	"sync"
	"time"
)

// watchedWriter notices a response that the client does not read. Over HTTP/2 that blocks no write to the connection, and a
// deadline for each write would cost more than the write.
type watchedWriter struct {
	http.ResponseWriter

	mu sync.Mutex
	// busy is set during a write, and stalled is how long that write has been seen to last.
	busy    bool
	stalled time.Duration
}

func (w *watchedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *watchedWriter) Write(p []byte) (int, error) {
	w.mark(true)
	defer w.mark(false)
	return w.ResponseWriter.Write(p)
}

func (w *watchedWriter) FlushError() error {
	w.mark(true)
	defer w.mark(false)
	return http.NewResponseController(w.ResponseWriter).Flush()
}

func (w *watchedWriter) mark(busy bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.busy, w.stalled = busy, 0
}

// endIfStalled is called every recheckInterval.
func (w *watchedWriter) endIfStalled() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stalled += recheckInterval; w.busy && w.stalled > stallTimeout {
		_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Unix(1, 0)) // Every writer of net/http takes one.
	}
}
