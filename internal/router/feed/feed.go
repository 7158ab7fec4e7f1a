// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package feed brings a router its table from the API server, and reports what the router has loaded.
package feed

import (
	"bytes"
	"context"
	"log/slog"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

// mixPatience is how long a router with no table waits for parts that do not add up. They stay so if the operator stopped
// halfway through a change, and serving them is then better than serving nothing.
const mixPatience = 5 * time.Second

// Sink takes the changes of a table. router.Router is one.
type Sink interface {
	// Load returns the entries that it does not serve as they are written.
	Load(set []routetable.Entry, removed []string) (closed []string)
}

// Options configures a Feed.
type Options struct {
	Config           *rest.Config
	Namespace, Fleet string
	PodName          string
	PodUID           types.UID
	// StateDir, if set, keeps the last table, for a router that restarts while the API server is down.
	StateDir string
	Log      *slog.Logger
}

// Feed keeps a Sink up to date.
type Feed struct {
	Options
	api  rest.Interface
	sink Sink
	// ready is closed once the sink has a table.
	ready chan struct{}
	// changed and unreported each have a value while there is work to do.
	changed, unreported chan struct{}

	mu sync.Mutex
	// latest has each part as it was last seen. It is nil until the part has been listed.
	latest [routetable.Parts]*part
	echo   routetable.Echo

	// The rest belongs to the goroutine of Run.
	loaded [routetable.Parts]loadedPart
	// gateways has the digests of the Gateways' lines.
	gateways map[string]routetable.Digest
}

// part is the content of one Secret. That of a Secret which does not exist is zero.
type part struct {
	data          map[string][]byte
	text          []byte
	digest, table routetable.Digest
}

type loadedPart struct {
	digest routetable.Digest
	// names has the name of each entry by the digest of its line, so that only the lines that changed are parsed.
	names map[routetable.Digest]string
}

// New returns a Feed that has yet to Run.
func New(options Options, sink Sink) (*Feed, error) {
	// A client for just these kinds keeps the rest of Kubernetes' types out of the router's memory.
	scheme := runtime.NewScheme()
	if err := corev1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config := rest.CopyConfig(options.Config)
	config.GroupVersion, config.APIPath, config.QPS = &corev1.SchemeGroupVersion, "/api", -1
	config.ContentType, config.NegotiatedSerializer = runtime.ContentTypeProtobuf, serializer.NewCodecFactory(scheme).WithoutConversion()
	api, err := rest.RESTClientFor(config)
	return &Feed{
		Options: options, api: api, sink: sink, gateways: map[string]routetable.Digest{},
		ready: make(chan struct{}), changed: make(chan struct{}, 1), unreported: make(chan struct{}, 1),
	}, err
}

// Ready is closed once the sink has a table.
func (f *Feed) Ready() <-chan struct{} { return f.ready }

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Run returns when ctx ends.
func (f *Feed) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	markReady := sync.OnceFunc(func() { close(f.ready) })
	hasTable, closed := false, false
	if saved, ok := f.restore(); ok {
		hasTable, closed = true, f.load(saved)
		markReady()
	}
	f.watch(ctx, &running)
	running.Go(func() { f.report(ctx) })

	retry := time.NewTicker(mixPatience)
	defer retry.Stop()
	for overdue := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-f.changed:
		case <-retry.C:
			if overdue = true; hasTable && !closed {
				continue
			}
		}
		f.mu.Lock()
		parts := f.latest
		f.mu.Unlock()
		if listed, whole := assess(parts); whole || (listed && overdue && !hasTable) {
			hasTable, closed = true, f.load(parts)
			markReady()
		}
	}
}

// assess reports whether all parts have been listed, and whether they add up to a table that the operator wrote.
func assess(parts [routetable.Parts]*part) (listed, whole bool) {
	var digests routetable.Digests
	for i, p := range parts {
		if p == nil {
			return false, false
		}
		digests[i] = p.digest
	}
	sum, written := digests.Sum(), false
	for _, p := range parts {
		if p.data != nil && p.table == sum {
			return true, true
		}
		written = written || p.data != nil
	}
	return true, !written
}

// load gives the sink what has changed, and reports whether a Gateway is left closed.
func (f *Feed) load(parts [routetable.Parts]*part) (anyClosed bool) {
	var set []routetable.Entry
	var digests routetable.Digests
	var changed []int
	removed := map[string]bool{}
	for i, p := range parts {
		if digests[i] = p.digest; p.digest != f.loaded[i].digest {
			set, changed = append(set, f.diff(&f.loaded[i], p, removed)...), append(changed, i)
		}
	}
	var gone []string
	for name := range removed {
		gone = append(gone, name)
		delete(f.gateways, name)
	}
	closed := f.sink.Load(set, gone)

	echo := routetable.Echo{PodUID: f.PodUID, Table: digests.Sum(), Gateways: maps.Clone(f.gateways)}
	for _, name := range closed {
		if _, isGateway := f.gateways[name]; !isGateway {
			echo.Table = routetable.Unreadable
		}
		delete(echo.Gateways, name)
	}
	f.mu.Lock()
	f.echo = echo
	f.mu.Unlock()
	signal(f.unreported)
	for _, i := range changed {
		f.save(i, parts[i])
	}
	return len(closed) > 0
}

// diff returns the entries that are new in a part, and adds to removed those that it has lost.
func (f *Feed) diff(loaded *loadedPart, next *part, removed map[string]bool) (set []routetable.Entry) {
	names := make(map[routetable.Digest]string, len(loaded.names))
	for _, name := range loaded.names {
		removed[name] = true
	}
	for line := range bytes.Lines(next.text) {
		digest := routetable.DigestOf(line)
		name, known := loaded.names[digest]
		if !known {
			entry, err := routetable.Decode(line)
			if err != nil {
				f.Log.Error("Cannot parse an entry of the table", "error", err)
				continue
			}
			if name, set = entry.Name, append(set, entry); entry.Gateway != nil {
				f.gateways[name] = digest
			}
		}
		names[digest] = name
		delete(removed, name)
	}
	*loaded = loadedPart{digest: next.digest, names: names}
	return set
}

func unpack(data map[string][]byte) (*part, error) {
	text, table, err := routetable.Unpack(data)
	return &part{data: data, text: text, digest: routetable.DigestOf(text), table: table}, err
}
