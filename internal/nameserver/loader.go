// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package nameserver

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/fsnotify/fsnotify"

	"github.com/tailnet-operator/tailnet-operator/internal/dnsrecords"
)

// loader keeps a Handler's records equal to the last good version of a file.
type loader struct {
	path    string
	handler *Handler
	log     *slog.Logger

	// usable is set once the file has been loaded, or has been found not to exist yet.
	usable atomic.Bool
	// seen is the content that load last tried to parse. It is nil until the file exists.
	seen *string
}

// watch loads the file, and returns a function that reloads it on each change until its context ends.
func (l *loader) watch() (func(context.Context) error, error) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("watch the records: %w", err)
	}
	// The kubelet updates a volume by replacing a symlink in the directory, which a watch on the file would miss.
	if err := watcher.Add(filepath.Dir(l.path)); err != nil {
		return nil, errors.Join(fmt.Errorf("watch the directory of %s: %w", l.path, err), watcher.Close())
	}
	l.load()
	return func(ctx context.Context) error {
		for {
			select {
			case <-ctx.Done():
				return watcher.Close()
			case <-watcher.Events:
			case err := <-watcher.Errors:
				l.log.Error("A change to the records may have been missed", "error", err)
			}
			l.load()
		}
	}, nil
}

func (l *loader) load() {
	data, err := os.ReadFile(l.path)
	if l.seen == nil && (errors.Is(err, fs.ErrNotExist) || (err == nil && len(data) == 0)) {
		l.usable.Store(true)
		return
	}
	if l.seen != nil && *l.seen == string(data) {
		return
	}
	l.seen = new(string(data))

	var records dnsrecords.Records
	if err == nil {
		records, err = dnsrecords.Parse(data)
	}
	if err != nil {
		l.handler.metrics.reloadFailures.Inc()
		l.log.Error("Keeping the last good records", "file", l.path, "error", err)
		return
	}
	l.handler.Set(records)
	l.usable.Store(true)
	l.log.Info("Loaded the records", "names", len(records))
}
