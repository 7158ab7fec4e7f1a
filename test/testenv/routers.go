// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package testenv

import (
	"context"
	"log/slog"
	"maps"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/client-go/rest"

	"github.com/tailnet-operator/tailnet-operator/internal/router/feed"
	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
	"github.com/tailnet-operator/tailnet-operator/test/fakeproxy"
)

// Routers stands in for the router of each Pod. Each runs the router's own feed, as the ServiceAccount of its token, and
// opens no socket.
type Routers struct {
	admin *rest.Config

	mu sync.Mutex
	// tables has the entries that each Pod has loaded, by name.
	tables map[string]map[string]routetable.Entry
	// resumed is closed unless the routers are held.
	resumed chan struct{}
	loaded  func(routetable.Entry)
}

func newRouters(admin *rest.Config) *Routers {
	r := &Routers{admin: admin, tables: map[string]map[string]routetable.Entry{}}
	r.Hold()()
	return r
}

// Table returns the entries that the router of a Pod serves, by name.
func (r *Routers) Table(pod string) map[string]routetable.Entry {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.tables[pod])
}

// Hold keeps every router from loading a change until resume is called.
func (r *Routers) Hold() (resume func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	resumed := make(chan struct{})
	r.resumed = resumed
	return sync.OnceFunc(func() { close(resumed) })
}

// OnLoad has each entry that a router loads from now on passed to loaded, which may be nil.
func (r *Routers) OnLoad(loaded func(routetable.Entry)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.loaded = loaded
}

func (r *Routers) run(ctx context.Context, sidecar fakeproxy.Sidecar) error {
	if sidecar.Spec.Name != workload.RouterContainer {
		return nil
	}
	pod, config := sidecar.Pod, rest.CopyConfig(r.admin)
	token, _ := sidecar.ReadDir("/var/run/secrets/kubernetes.io/serviceaccount")
	config.Impersonate.UserName = serviceaccount.MakeUsername(pod.Namespace, string(token.Files[corev1.ServiceAccountTokenKey]))
	options := feed.Options{Config: config, Namespace: pod.Namespace, PodName: pod.Name, PodUID: pod.UID, Log: slog.New(slog.DiscardHandler)}
	for _, arg := range sidecar.Spec.Args {
		if fleet, found := strings.CutPrefix(arg, "--fleet="); found {
			options.Fleet = fleet
		}
	}

	sink := &routerSink{Routers: r, ended: ctx.Done(), table: map[string]routetable.Entry{}}
	r.mu.Lock()
	r.tables[pod.Name] = sink.table
	r.mu.Unlock()
	table, err := feed.New(options, sink)
	if err == nil {
		table.Run(ctx)
	}
	return err
}

// routerSink is the feed.Sink of one Pod.
type routerSink struct {
	*Routers
	ended <-chan struct{}
	table map[string]routetable.Entry
}

func (s *routerSink) Load(set []routetable.Entry, removed []string) (closed []string) {
	s.mu.Lock()
	resumed := s.resumed
	s.mu.Unlock()
	select {
	case <-resumed:
	case <-s.ended:
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range removed {
		delete(s.table, name)
	}
	for _, entry := range set {
		if s.table[entry.Name] = entry; s.loaded != nil {
			s.loaded(entry)
		}
	}
	return nil
}
