// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package fleet

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/removal"
	"github.com/tailnet-operator/tailnet-operator/internal/tailnet"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// clashSuffix is what the control plane appends to a hostname that is taken.
var clashSuffix = regexp.MustCompile(`-\d+$`)

// Identity is what one replica holds on its tailnet.
type Identity struct {
	// Tailnet is empty for the operator's own.
	Tailnet string
	// DeviceID is empty until it has logged in, and KeyID from then on.
	DeviceID, KeyID string
	// MachineKey and Domain are those that the device joined with.
	MachineKey, Domain string
	// Hostname and Tags are what it asked for.
	Hostname string
	Tags     []string
	// RestoredFrom is set if another cluster may still run it, and Arrived is when its newest Secret was created.
	RestoredFrom *Cluster
	Arrived      time.Time

	// A Survey fills these in. Device is nil unless the admin API has the one on record.
	Device *tailnet.Device
	Match  removal.Match
	Doubt  removal.Doubt

	replica *Replica
}

// Home names the tailnet that the device joined.
func (h Identity) Home() string { return cmp.Or(h.Domain, "unknown") }

// IsSuffixed reports whether got is what the control plane names a device that asks for a hostname which is taken.
func IsSuffixed(got, asked string) bool {
	return got != asked && clashSuffix.ReplaceAllString(got, "") == asked
}

// Identities returns what every replica holds, whether or not its owner still exists, by the replica's name.
func (e *Engine) Identities(ctx context.Context) ([]Identity, error) {
	children := map[workload.Owner][]client.Object{}
	for _, kind := range memberKinds {
		all, err := kube.Items(ctx, e.client, kind, client.InNamespace(e.Namespace), client.UnsafeDisableDeepCopy)
		if err != nil {
			return nil, err
		}
		for _, child := range all {
			if owner, ok := e.OwnerOf(child); ok {
				children[owner] = append(children[owner], child)
			}
		}
	}
	var identities []Identity
	for owner := range children {
		fleet := e.newObserved(owner, children[owner])
		if err := e.markForeign(ctx, fleet); err != nil {
			return nil, err
		}
		for _, r := range fleet.Replicas {
			if len(r.secrets()) > 0 {
				identities = append(identities, r.currentIdentity())
			}
		}
	}
	slices.SortFunc(identities, func(a, b Identity) int { return cmp.Compare(a.replica.Name, b.replica.Name) })
	return identities, nil
}

func (r *Replica) currentIdentity() Identity {
	own := r.identity()
	held := Identity{
		Tailnet: r.tailnet, DeviceID: own.id, MachineKey: own.machineKey, Domain: own.domain, Hostname: r.Settings.Hostname, Tags: r.record.Tags, replica: r,
	}
	if r.record.Key != nil {
		held.KeyID = r.record.Key.ID
	}
	if r.foreign {
		held.RestoredFrom = &r.origin.Cluster
	}
	for _, secret := range r.secrets() {
		if secret.CreationTimestamp.After(held.Arrived) {
			held.Arrived = secret.CreationTimestamp.Time
		}
	}
	return held
}

// Minted reports whether an auth key with a description is from this install.
func (e *Engine) Minted(description string) bool { return strings.HasSuffix(description, e.keyMark()) }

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

// RecordedDevices returns the machine keys, by ID, of the devices that this cluster's replicas on a tailnet have on
// record. It is far cheaper than Identities.
func (e *Engine) RecordedDevices(ctx context.Context, tailnetName string) (map[string]string, error) {
	var configs corev1.SecretList
	err := e.client.List(ctx, &configs, client.InNamespace(e.Namespace), client.UnsafeDisableDeepCopy,
		client.MatchingLabels{workload.LabelSecretType: string(workload.ConfigSecret)})
	devices := map[string]string{}
	for i := range configs.Items {
		config := &configs.Items[i]
		_, ours := e.OwnerOf(config)
		from, recorded := originOf(config), recordOf(config)
		if ours && recorded.DeviceID != "" && from.UID == e.ClusterUID && from.Secret == config.Name && TailnetOf(config) == tailnetName {
			devices[recorded.DeviceID] = recorded.MachineKey
		}
	}
	return devices, err
}
