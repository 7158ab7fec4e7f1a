// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"
)

// maxRecording is the size of the largest body that is sent again in a retry, or to a mirror.
const maxRecording = 64 << 10

var errAbandoned = errors.New("the request has gone to another endpoint, or is over")

// tape passes the body of a request on as it arrives. It records a small one, in case it is needed again. The methods
// that say so take a nil tape for a request with no body.
type tape struct {
	source io.Reader
	// setDeadline is nil for a stream, which may be silent for as long as it likes.
	setDeadline func(time.Time) error

	mu sync.Mutex
	// player is the only reader that may take from source.
	player         *player
	started, ended bool
	// recording is nil if the body is not recorded, or has turned out too large.
	recording []byte
	complete  bool
	waiting   []func(*tape)
}

func (x *exchange) newTape() *tape {
	rule, control := x.match.rule, http.NewResponseController(x.writer)
	_ = control.EnableFullDuplex() // HTTP/2 always is.
	t := &tape{source: x.in.Body}
	if rule.MaxBody > 0 {
		t.source = http.MaxBytesReader(nil, x.in.Body, rule.MaxBody)
	}
	if x.in.ProtoMajor == 1 || x.in.ContentLength > 0 {
		t.setDeadline = control.SetReadDeadline
	}
	if x.in.ContentLength <= maxRecording {
		t.recording = []byte{}
	}
	return t
}

// play returns the body from its start. Except for the first time, rewind must have allowed it.
func (t *tape) play() io.ReadCloser {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.complete {
		return io.NopCloser(bytes.NewReader(t.recording))
	}
	t.player = &player{t}
	return t.player
}

// rewind reports whether the body can be played again. t may be nil.
func (t *tape) rewind() bool {
	if t == nil {
		return true
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.started {
		t.player = nil
	}
	return !t.started || t.complete
}

// replay is the GetBody of a request. With it the transport sends again what an endpoint has refused unseen, as one does that
// is shutting down.
func (t *tape) replay() (io.ReadCloser, error) {
	if !t.rewind() {
		return nil, errAbandoned
	}
	return t.play(), nil
}

// hasEnded reports whether all of the body has been read. t may be nil.
func (t *tape) hasEnded() bool {
	if t == nil {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.ended
}

// stop keeps the transport from touching the request once its handler has returned.
func (t *tape) stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.player = nil
}

// whenRecorded calls do once the whole body is recorded, which may be never. t may be nil.
func (t *tape) whenRecorded(do func(*tape)) {
	if t == nil {
		do(nil)
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.waiting = append(t.waiting, do)
}

type player struct{ tape *tape }

func (p *player) Close() error { return nil }

func (p *player) Read(buffer []byte) (int, error) {
	t := p.tape
	if !t.beginRead(p) {
		return 0, errAbandoned
	}
	n, err := t.source.Read(buffer)
	for _, do := range t.endRead(p, buffer[:n], err) {
		do(t)
	}
	return n, err
}

func (t *tape) beginRead(by *player) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.player != by {
		return false
	}
	if t.started = true; t.setDeadline != nil {
		_ = t.setDeadline(time.Now().Add(stallTimeout)) // If that fails, so does the read.
	}
	return true
}

// endRead returns what was waiting for the recording, if that is now complete.
func (t *tape) endRead(by *player, read []byte, err error) (due []func(*tape)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.player == by && t.setDeadline != nil {
		_ = t.setDeadline(time.Time{}) // The time until the next read is the backend's.
	}
	if t.ended = t.ended || errors.Is(err, io.EOF); t.recording == nil || t.complete {
		return nil
	}
	if len(t.recording)+len(read) > maxRecording {
		t.recording = nil
		return nil
	}
	t.recording, t.complete = append(t.recording, read...), errors.Is(err, io.EOF)
	if t.complete {
		return t.waiting
	}
	return nil
}
