// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package fleet

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/internal/pods"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

const (
	// TopicConfig is the files in a replica's config Secret.
	TopicConfig pods.Topic = "proxy.tailscale.com/config-stamp"
	// topicUnechoed is the part of those files that a proxy does not echo. It is pushed unechoedPushes times.
	topicUnechoed  pods.Topic = "proxy.tailscale.com/unechoed-stamp"
	unechoedPushes            = 3
)

// configure brings a replica's identity and Secrets up to date. It returns when to call again.
func (e *Engine) configure(ctx context.Context, p plan, fleet *Observed, r *Replica, ports nodePorts) (time.Duration, error) {
	if !r.settled(p) {
		// Minting a key or deleting a device cannot be taken back, so neither is decided from the cache.
		if err := e.refresh(ctx, p.DesiredFleet, fleet, r); err != nil {
			return 0, err
		}
		if r.foreign {
			return 0, e.takeoverHold(fleet) // The cache is about to show the Secret, which queues the owner again.
		}
		if err := e.awaitSecrets(ctx, p, r); err != nil {
			return 0, err
		}
	}
	retry, err := e.identify(ctx, p, r)
	if err != nil && r.config == nil {
		return 0, err
	}
	if r.state != nil {
		err = cmp.Or(err, e.annotate(ctx, r.state, func() { e.claim(r, r.state) }))
	}
	err = cmp.Or(err, e.followLoginServer(ctx, p, r))
	r.daemon.StaticEndpoints = ports.endpointsOf(r)
	return retry, cmp.Or(e.writeConfig(ctx, p, r), err)
}

// followLoginServer points a replica at the control plane. One that has a device moves only if its device is there too.
func (e *Engine) followLoginServer(ctx context.Context, p plan, r *Replica) error {
	if r.daemon.ServerURL != p.loginServer && r.config != nil && r.record.DeviceID != "" {
		if _, err := e.Admin(ctx, r.tailnet); err != nil {
			return err
		}
	}
	r.daemon.ServerURL = p.loginServer
	return nil
}

// annotate writes what change does to a Secret's annotations, whatever its proxy has written to it meanwhile.
func (e *Engine) annotate(ctx context.Context, secret *corev1.Secret, change func()) error {
	before := &corev1.Secret{ObjectMeta: *secret.ObjectMeta.DeepCopy(), Type: secret.Type, Data: secret.Data}
	if change(); maps.Equal(before.Annotations, secret.Annotations) {
		return nil
	}
	return e.client.WriteFailed(secret, e.client.Patch(ctx, secret.DeepCopy(), client.MergeFrom(before)))
}

// writeConfig stores the replica's config and record. It is an update and not an apply, so that it fails if the
// Secret has changed since it was read.
func (e *Engine) writeConfig(ctx context.Context, p plan, r *Replica) error {
	before := r.daemon
	r.daemon.Hostname = p.hostname(r.Ordinal)
	r.daemon.AcceptRoutes = p.Class.Tailscale != nil && p.Class.Tailscale.AcceptRoutes
	r.daemon.NoStatefulFiltering = true
	if p.routing != nil {
		r.daemon.Route(*p.routing, r.Report)
	}
	if r.Pod != nil && !before.SameSettings(r.daemon) {
		r.record.StalePod = r.Pod.UID
	}

	desired := p.Secret(r.Ordinal, workload.ConfigSecret)
	desired.Annotations[annotationRecord] = r.record.encode()
	desired.Data = map[string][]byte{proxyconfig.DaemonFile: r.daemonFile()}
	if p.serve != nil {
		desired.Data[proxyconfig.ServeFile] = p.serve.Marshal()
	}
	if r.config == nil {
		e.claim(r, desired)
		if err := e.client.Create(ctx, desired); err != nil {
			return e.client.WriteFailed(desired, err)
		}
		r.config = desired
		return nil
	}
	return e.updateConfig(ctx, r, func(secret *corev1.Secret) {
		maps.Copy(secret.Annotations, desired.Annotations)
		e.claim(r, secret)
		secret.Data = desired.Data
	})
}

func (e *Engine) updateConfig(ctx context.Context, r *Replica, change func(*corev1.Secret)) error {
	updated := r.config.DeepCopy()
	change(updated)
	if equality.Semantic.DeepEqual(updated, r.config) {
		return nil
	}
	if err := e.client.Overwrite(updated, func() error { return e.client.Update(ctx, updated) }); err != nil {
		return e.client.WriteFailed(updated, err)
	}
	r.config = updated
	return nil
}

// daemonFile returns the content of the replica's tailscaled config. A proxy misses a change that lands while it
// boots, and looks again only when the bytes differ. So the padding grows while pushes go unanswered.
func (r *Replica) daemonFile() []byte {
	const pushesPerNewline, maxNewlines = 4, 8
	newlines := 0
	if r.Pod != nil {
		newlines = pods.LastStamp(r.Pod, TopicConfig).Attempt / pushesPerNewline % maxNewlines
	}
	return append(r.daemon.Marshal(), bytes.Repeat([]byte("\n"), newlines)...)
}

// confirm sees to it that a replica's Pod runs on its latest config. It returns when to call again.
func (e *Engine) confirm(ctx context.Context, p plan, fleet *Observed, r *Replica) (time.Duration, error) {
	behind := r.Up() && !r.confirmed(p)
	if r.Up() {
		e.trackLag(r.Pod, proxyConfig, behind)
	}
	switch {
	case r.Pod == nil || r.config == nil:
		return 0, nil
	case fleet.outdated(r) && pods.ProblemOf(r.Pod) != nil:
		// Some versions of the StatefulSet controller wait for a broken Pod to recover before they replace it.
		return 0, e.client.Remove(ctx, r.Pod)
	case r.Up() && !r.Report.Loaded(r.daemon) && r.Report.Capability < proxyconfig.CanReload:
		if r.record.StalePod == r.Pod.UID {
			return 0, e.client.Remove(ctx, r.Pod)
		}
		return 0, nil
	case behind, r.Report.LoginFailed && !r.wantsNewKey():
		var serve []byte
		if p.serve != nil {
			serve = p.serve.Marshal()
		}
		return pods.Push(ctx, e.client, r.Pod, TopicConfig, r.daemon.Marshal(), serve)
	case r.Up() && (r.daemon.Unechoed() != nil || pods.LastStamp(r.Pod, topicUnechoed) != pods.Stamp{}):
		return pods.PushUpTo(ctx, e.client, r.Pod, topicUnechoed, unechoedPushes, r.daemon.Unechoed())
	}
	return 0, nil
}

// confirmed reports whether the proxy has echoed all of its config Secret.
func (r *Replica) confirmed(p plan) bool {
	if !r.Report.Loaded(r.daemon) {
		return false
	}
	// On a tailnet with no certificates, a proxy skips the whole of a config that needs one.
	return p.serve == nil || (p.serve.TCP[443].HTTPS && r.Report.NoHTTPS()) || r.Report.Serves(*p.serve)
}
