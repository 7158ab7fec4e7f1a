// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package fleet

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// clashSuffix is what the control plane appends to a hostname that is taken.
var clashSuffix = regexp.MustCompile(`-\d+$`)

// Holding is what one replica holds on its tailnet.
type Holding struct {
	// Tailnet is empty for the operator's own.
	Tailnet string
	// DeviceID is empty until it has logged in, and KeyID from then on.
	DeviceID, KeyID string
	// Hostname and Tags are what it asked for.
	Hostname string
	Tags     []string

	replica *Replica
}

// IsStandIn reports whether got is what the control plane names a device that asks for a hostname which is taken.
func IsStandIn(got, asked string) bool {
	return got != asked && clashSuffix.ReplaceAllString(got, "") == asked
}

// Holdings returns what every replica holds, whether or not its owner still exists.
func (e *Engine) Holdings(ctx context.Context) ([]Holding, error) {
	secrets, err := kube.Items(ctx, e.client, &corev1.SecretList{}, client.InNamespace(e.Namespace), client.UnsafeDisableDeepCopy)
	fleets := map[workload.Owner]*Fleet{}
	for _, secret := range secrets {
		if owner, ok := e.ownerOf(secret); ok {
			if fleets[owner] == nil {
				fleets[owner] = &Fleet{}
			}
			fleets[owner].add(secret)
		}
	}
	var holdings []Holding
	for _, fleet := range fleets {
		for _, r := range fleet.Replicas {
			r.parse()
			held := Holding{
				Tailnet: r.tailnet, DeviceID: cmp.Or(r.record.DeviceID, r.reportedDevice()), Hostname: r.daemon.Hostname, Tags: r.record.Tags, replica: r,
			}
			if r.record.Key != nil {
				held.KeyID = r.record.Key.ID
			}
			holdings = append(holdings, held)
		}
	}
	return holdings, err
}

// Minted reports whether an auth key with a description is from this install.
func (e *Engine) Minted(description string) bool { return strings.HasSuffix(description, e.keyMark()) }

// Disown clears the identity of a replica whose device is gone. A running proxy does not notice that by itself. The next
// Sync replaces its Pod, and gives it a new key.
func (e *Engine) Disown(ctx context.Context, held Holding) error {
	if held.replica.state == nil || held.replica.reportedDevice() != held.DeviceID {
		return nil
	}
	state := held.replica.state.DeepCopy()
	return client.IgnoreNotFound(e.client.Change(ctx, state, func() { state.Data = proxyconfig.WithoutIdentity(state.Data) }))
}

// WatchRecords has a controller queue a request whenever the record of a replica on a tailnet changes.
func (e *Engine) WatchRecords(b *builder.Builder, request func(tailnet string) reconcile.Request) *builder.Builder {
	changed := predicate.Funcs{UpdateFunc: func(update event.UpdateEvent) bool {
		return update.ObjectOld.GetAnnotations()[annotationRecord] != update.ObjectNew.GetAnnotations()[annotationRecord]
	}}
	return b.Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, secret client.Object) []reconcile.Request {
		if _, recorded := secret.GetAnnotations()[annotationRecord]; !recorded {
			return nil
		}
		return []reconcile.Request{request(TailnetOf(secret))}
	}), builder.WithPredicates(changed))
}

// RecordedDevices returns the IDs of the devices that replicas on a tailnet have on record. It is far cheaper than Holdings.
func (e *Engine) RecordedDevices(ctx context.Context, tailnetName string) ([]string, error) {
	secrets, err := kube.Items(ctx, e.client, &corev1.SecretList{}, client.InNamespace(e.Namespace), client.UnsafeDisableDeepCopy,
		client.MatchingLabels{workload.LabelSecretType: string(workload.ConfigSecret)})
	var ids []string
	for _, secret := range secrets {
		_, ours := e.ownerOf(secret)
		if id := recordOf(secret).DeviceID; ours && id != "" && TailnetOf(secret) == tailnetName {
			ids = append(ids, id)
		}
	}
	return ids, err
}
