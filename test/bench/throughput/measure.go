// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

// meter counts the bytes of an endless stream, as its source or as its sink.
type meter struct{ bytes atomic.Int64 }

func (m *meter) Read(p []byte) (int, error) { return m.Write(p) }

func (m *meter) Write(p []byte) (int, error) {
	m.bytes.Add(int64(len(p)))
	return len(p), nil
}

// measure adds one rate in each direction.
func (p *path) measure(ctx context.Context, client *http.Client, duration time.Duration) error {
	var received, sent meter
	if err := transfer(ctx, client, duration, http.MethodGet, p.url, nil, &received); err != nil {
		return err
	}
	if err := transfer(ctx, client, duration, http.MethodPost, p.url, &sent, io.Discard); err != nil {
		return err
	}
	rate := func(m *meter) float64 { return float64(m.bytes.Load()) * 8 / 1e6 / duration.Seconds() }
	p.down, p.up = append(p.down, rate(&received)), append(p.up, rate(&sent))
	return nil
}

// transfer runs a request for duration, and fails if it ends sooner.
func transfer(ctx context.Context, client *http.Client, duration time.Duration, method, url string, from io.Reader, to io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, duration)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, from)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err == nil {
		defer response.Body.Close()
		_, err = io.Copy(to, response.Body)
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil
	}
	return errors.Join(errors.New("the transfer ended early"), err)
}
