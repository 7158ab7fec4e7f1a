// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package ledger keeps records about each tailnet in a ConfigMap in the operator's namespace, so that they
// outlive the objects that they came from. For example, nothing on a device shows that this operator created it,
// and the Secrets that do show it can be lost.
package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/names"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/removal"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// +kubebuilder:rbac:groups="",namespace=tailnet-operator-system,resources=configmaps,verbs=list;watch;create;patch

// Name is the name of the ConfigMap.
const Name = "tailnet-operator-devices"

// annotationUID holds the ConfigMap's own UID. A ConfigMap that is restored from a backup has a different UID, and
// is treated as empty: the objects that it lists may not be restored yet, or may belong to a cluster that still
// runs.
const annotationUID = "proxy.tailscale.com/ledger-uid"

// Each tailnet has two keys in the ConfigMap. The first is the Tailnet's name, which cannot contain an
// underscore, or ownKey for the default tailnet. The second adds notesSuffix.
const ownKey, notesSuffix = "_own", "_notes"

// Ledger gives access to the ConfigMap.
type Ledger struct {
	Client    owned.Client
	Namespace string
}

// Device is a device that a replica in this cluster has recorded as its own.
type Device struct {
	// Machine is the Fingerprint of the device's machine key.
	Machine string `json:"machine,omitempty"`
	// LostSince is when the device was first seen offline with no replica that records it.
	LostSince time.Time `json:"lostSince,omitzero"`
}

// Fingerprint returns a short digest of a machine key, or "" if the key is empty.
func Fingerprint(machineKey string) string {
	if machineKey == "" {
		return ""
	}
	return names.Digest(machineKey)
}

// Service is a Tailscale Service that this cluster owns, but that no object claims any more.
type Service struct {
	Cause removal.Cause `json:"cause"`
	Owner string        `json:"owner,omitempty"`
	Since time.Time     `json:"since,omitzero"`
}

// Restore describes another cluster, whose Secrets were restored into this one.
type Restore struct {
	Noticed time.Time `json:"noticed"`
	// ClusterID is the other cluster's --cluster-id.
	ClusterID string `json:"clusterID,omitempty"`
	// Confirmed is set once an admin has said that the other cluster is permanently gone. Ended is set once this
	// cluster may take over its devices.
	Confirmed bool `json:"confirmed,omitempty"`
	Ended     bool `json:"ended,omitempty"`
}

// Entries is what the ledger holds about one tailnet. Its maps are never nil.
type Entries struct {
	// Devices are keyed by ID, and Restores by the UID of the cluster's kube-system.
	Devices  map[string]Device                   `json:"devices,omitempty"`
	Services map[proxyconfig.ServiceName]Service `json:"services,omitempty"`
	Restores map[string]Restore                  `json:"restores,omitempty"`
	// HasServed is set once this cluster has had a Tailscale Service on the tailnet. Until then, a Tailscale Service that
	// lists this cluster's ID as an owner belongs to another cluster with the same ID.
	HasServed bool `json:"hasServed,omitempty"`
}

func (e Entries) clone() Entries {
	e.Devices, e.Services, e.Restores = maps.Clone(e.Devices), maps.Clone(e.Services), maps.Clone(e.Restores)
	return e
}

func (e Entries) equal(other Entries) bool {
	return e.HasServed == other.HasServed &&
		maps.Equal(e.Devices, other.Devices) && maps.Equal(e.Services, other.Services) && maps.Equal(e.Restores, other.Restores)
}

// SharesClusterID reports whether a cluster that may still be running has the same --cluster-id as this one. If so,
// this cluster must not change what that ID owns on the tailnet.
func (e Entries) SharesClusterID(id string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(e.Restores)), func(r Restore) bool { return r.ClusterID == id && !r.Ended })
}

// Page is an editable copy of one tailnet's Entries. Save writes it back.
type Page struct {
	Entries
	ledger  Ledger
	tailnet string
	stored  *corev1.ConfigMap
	saved   Entries
	spent   []Consent
}

// Is reports whether an object is the ledger's ConfigMap.
func (l Ledger) Is(obj client.Object) bool {
	return obj.GetNamespace() == l.Namespace && obj.GetName() == Name
}

// Open returns a tailnet's page from the cache.
func (l Ledger) Open(ctx context.Context, tailnet string) (*Page, error) {
	stored, err := kube.Find[corev1.ConfigMap](ctx, l.Client, l.Namespace, Name)
	switch {
	case err != nil:
		return nil, err
	case stored == nil:
		stored = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
			Namespace: l.Namespace, Name: Name, Labels: map[string]string{workload.LabelManagedBy: workload.ManagedBy},
		}}
	case stored.Labels[workload.LabelManagedBy] != workload.ManagedBy:
		return nil, fmt.Errorf("%s was not created by the operator; delete it", l.Client.Describe(stored))
	}
	entries := read(stored, tailnet)
	return &Page{Entries: entries, ledger: l, tailnet: tailnet, stored: stored, saved: entries.clone()}, nil
}

func keyOf(tailnet string) string { return cmp.Or(tailnet, ownKey) }

func restored(stored *corev1.ConfigMap) bool {
	return stored.Annotations[annotationUID] != string(stored.UID)
}

// Tailnets returns the names of the tailnets that the cached ledger has entries for.
func (l Ledger) Tailnets(ctx context.Context) []string {
	stored, _ := kube.Find[corev1.ConfigMap](ctx, l.Client, l.Namespace, Name, client.UnsafeDisableDeepCopy) // A cached read does not fail.
	if stored == nil {
		return nil
	}
	var tailnets []string
	for key := range stored.Data {
		tailnets = append(tailnets, strings.TrimSuffix(strings.TrimSuffix(key, notesSuffix), ownKey))
	}
	slices.Sort(tailnets)
	return slices.Compact(tailnets)
}

// read returns what the ConfigMap holds about a tailnet.
func read(stored *corev1.ConfigMap, tailnet string) Entries {
	e := Entries{Devices: map[string]Device{}, Services: map[proxyconfig.ServiceName]Service{}, Restores: map[string]Restore{}}
	if restored(stored) {
		return e
	}
	var notes Entries
	_ = json.Unmarshal([]byte(stored.Data[keyOf(tailnet)+notesSuffix]), &notes) // Without the notes no device can be identified, so none is removed.
	for id := range strings.FieldsSeq(stored.Data[keyOf(tailnet)]) {
		e.Devices[id] = notes.Devices[id]
	}
	maps.Copy(e.Services, notes.Services)
	maps.Copy(e.Restores, notes.Restores)
	e.HasServed = notes.HasServed
	return e
}

// Pending lists the devices and Tailscale Services, on all tailnets, that are kept only in case
// their owner or their Secrets are restored.
func (l Ledger) Pending(ctx context.Context) ([]string, error) {
	var pending []string
	for _, tailnet := range l.Tailnets(ctx) {
		page, err := l.Open(ctx, tailnet)
		if err != nil {
			return nil, err
		}
		for id, device := range page.Devices {
			if !device.LostSince.IsZero() {
				pending = append(pending, "device "+id)
			}
		}
		for name, service := range page.Services {
			if service.Cause == removal.OwnerMissing {
				pending = append(pending, "Tailscale Service "+string(name))
			}
		}
	}
	return pending, nil
}

// Object returns the ConfigMap, which receives the Events that have no other object to attach to.
func (p *Page) Object() client.Object { return p.stored }

// Save writes the page if it has changed. It fails with a conflict if the ConfigMap has changed since it was read.
func (p *Page) Save(ctx context.Context) error {
	if p.equal(p.saved) && len(p.spent) == 0 {
		return nil
	}
	c, next := p.ledger.Client, p.stored.DeepCopy()
	if next.UID == "" {
		if err := c.Create(ctx, next); err != nil {
			return c.WriteFailed(next, err)
		}
	}
	notes, err := json.Marshal(p.Entries)
	if err != nil {
		return err
	}
	err = c.Change(ctx, next, func() {
		if restored(next) {
			next.Data, p.spent = nil, consents
		}
		for _, consent := range p.spent {
			delete(next.Annotations, string(consent))
		}
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, annotationUID, string(next.UID))
		data := map[string]string{}
		maps.Copy(data, next.Data)
		data[keyOf(p.tailnet)] = strings.Join(slices.Sorted(maps.Keys(p.Devices)), "\n")
		data[keyOf(p.tailnet)+notesSuffix] = string(notes)
		maps.DeleteFunc(data, func(_, value string) bool { return value == "" || value == "{}" })
		next.Data = data
	})
	if err == nil {
		p.stored, p.saved, p.spent = next, p.clone(), nil
	}
	return err
}
