// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyclass"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// annotationRecord holds a record on a config Secret.
const annotationRecord = "proxy.tailscale.com/record"

// record is what we know of a replica that its proxy cannot overwrite. Clean-up goes by it, not by today's spec.
type record struct {
	// DeviceID is the device that logged in with our key.
	DeviceID string `json:"deviceID,omitempty"`
	// Tags are those of the device, or of the key that is waiting for one. They are empty while they are being changed.
	Tags []string `json:"tags,omitempty"`
	// Key is set while the config holds an auth key.
	Key *issuedKey `json:"key,omitempty"`
	// StalePod was running when the daemon's config last changed.
	StalePod types.UID `json:"stalePod,omitempty"`
	// Adopted is set until we first see a device that another operator made. Whatever its tags, they stand for today's.
	Adopted bool `json:"adopted,omitempty"`
}

// MarkAdopted records on a config Secret that its replica's device is to be taken as it is.
func MarkAdopted(config *metav1.ObjectMeta) {
	encoded, _ := json.Marshal(record{Adopted: true}) // It holds nothing that JSON cannot express.
	metav1.SetMetaDataAnnotation(config, annotationRecord, string(encoded))
}

func recordOf(config client.Object) (r record) {
	_ = json.Unmarshal([]byte(config.GetAnnotations()[annotationRecord]), &r) // What is malformed is written afresh.
	return r
}

type issuedKey struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	// Replaces is a dead device, which the state Secret goes on naming until the key is used.
	Replaces string `json:"replaces,omitempty"`
}

// Replica is one proxy of a fleet, as last seen.
type Replica struct {
	// Name is that of the Pod, and of the state Secret.
	Name    string
	Ordinal int32
	// Pod is nil while there is none.
	Pod    *corev1.Pod
	Report proxyconfig.Report

	state, config *corev1.Secret
	daemon        proxyconfig.Daemon
	record        record
	// tailnet is the one that its Secrets were made for.
	tailnet string
}

// Up reports whether the live Pod is logged in and working, so that Report speaks for it.
func (r *Replica) Up() bool {
	return r.Booted() && r.containersReady() && r.Report.FQDN != "" && !r.Report.LoginFailed
}

// Ready reports whether the replica is up and has passed its readiness gate.
func (r *Replica) Ready() bool { return r.Up() && PodHas(r.Pod, corev1.PodReady) }

// Current reports whether the replica is up, with the settings of its latest config.
func (r *Replica) Current() bool { return r.Up() && r.Report.Loaded(r.daemon) }

// StaticEndpoints returns the fixed addresses in the replica's config.
func (r *Replica) StaticEndpoints() []netip.AddrPort { return r.daemon.StaticEndpoints }

// Booted reports whether the live Pod has begun to write Report.
func (r *Replica) Booted() bool {
	return r.Pod != nil && r.Pod.DeletionTimestamp.IsZero() && r.Report.PodUID == r.Pod.UID
}

func (r *Replica) containersReady() bool {
	return r.Pod != nil && PodHas(r.Pod, corev1.ContainersReady)
}

// PodHas reports whether a condition of a Pod is true.
func PodHas(pod *corev1.Pod, conditionType corev1.PodConditionType) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == conditionType && c.Status == corev1.ConditionTrue
	})
}

// PodServes reports whether a Pod is ready and not stopping.
func PodServes(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp.IsZero() && PodHas(pod, corev1.PodReady)
}

// parse fills in the fields that come from the replica's Secrets. What is malformed is written afresh.
func (r *Replica) parse() {
	r.Report, r.daemon, r.record = proxyconfig.Report{}, proxyconfig.Daemon{}, record{}
	if secret := cmp.Or(r.state, r.config); secret != nil {
		r.tailnet = TailnetOf(secret)
	}
	if r.state != nil {
		r.Report = proxyconfig.ParseReport(r.state.Data)
	}
	if r.config != nil {
		r.daemon, _ = proxyconfig.ParseDaemon(r.config.Data[proxyconfig.DaemonFile])
		r.record = recordOf(r.config)
	}
	if r.Pod != nil && (r.Report.PodUID == "" || proxyclass.OlderThan(proxyImage(r.Pod), proxyclass.OldestWithHealthCheck)) {
		// An old proxy reports neither, so what the Secret holds is from a newer one before it.
		r.Report.PodUID, r.Report.Capability = r.Pod.UID, 0
	}
}

func proxyImage(pod *corev1.Pod) string {
	for _, container := range pod.Spec.Containers {
		if container.Name == workload.ProxyContainer {
			return container.Image
		}
	}
	return ""
}

// Fleet is a fleet's objects, as last seen.
type Fleet struct {
	// StatefulSet is nil while there is none.
	StatefulSet *appsv1.StatefulSet
	// Replicas has an entry for every ordinal with a Pod or a Secret, in order.
	Replicas []*Replica
	// Plan is what Sync worked towards. It is nil if the fleet was only observed.
	Plan *workload.Fleet
}

// replica returns the replica of a name, adding it if need be.
func (f *Fleet) replica(name string) *Replica {
	ordinal, _ := strconv.ParseInt(name[strings.LastIndex(name, "-")+1:], 10, 32)
	i, found := slices.BinarySearchFunc(f.Replicas, int32(ordinal), func(r *Replica, o int32) int { return int(r.Ordinal - o) })
	if !found {
		f.Replicas = slices.Insert(f.Replicas, i, &Replica{Name: name, Ordinal: int32(ordinal)})
	}
	return f.Replicas[i]
}

// Observe returns an owner's fleet from the cache. It is never nil.
func (e *Engine) Observe(ctx context.Context, owner workload.Owner) (*Fleet, error) {
	return e.observe(ctx, owner, cached)
}

// HasTrace reports whether the cache shows any object of an owner's fleet.
func (e *Engine) HasTrace(ctx context.Context, owner workload.Owner) (bool, error) {
	kinds := []client.ObjectList{&appsv1.StatefulSetList{}, &corev1.PodList{}, &corev1.SecretList{}}
	for _, accessory := range accessories {
		kinds = append(kinds, accessory.list)
	}
	for _, kind := range kinds {
		if children, err := e.children(ctx, owner, kind, cached); err != nil || len(children) > 0 {
			return err == nil, err
		}
	}
	return false, nil
}

// Pods returns an owner's Pods from the cache, oldest first.
func (e *Engine) Pods(ctx context.Context, owner workload.Owner) ([]*corev1.Pod, error) {
	var list corev1.PodList
	if err := e.client.List(ctx, &list, client.InNamespace(e.Namespace), client.MatchingFields{ownerIndex: owner.String()}); err != nil {
		return nil, fmt.Errorf("list Pods: %w", err)
	}
	return kube.OldestFirst(list.Items), nil
}

// source is where a read goes.
type source bool

const (
	cached source = false
	live   source = true
)

func (e *Engine) observe(ctx context.Context, owner workload.Owner, from source) (*Fleet, error) {
	fleet := &Fleet{}
	for _, kind := range []client.ObjectList{&appsv1.StatefulSetList{}, &corev1.PodList{}, &corev1.SecretList{}} {
		children, err := e.children(ctx, owner, kind, from)
		if err != nil {
			return &Fleet{}, err
		}
		for _, child := range children {
			fleet.add(child)
		}
	}
	for _, r := range fleet.Replicas {
		r.parse()
	}
	return fleet, nil
}

func (f *Fleet) add(child client.Object) {
	switch child := child.(type) {
	case *appsv1.StatefulSet:
		f.StatefulSet = child
	case *corev1.Pod:
		f.replica(child.Name).Pod = child
	case *corev1.Secret:
		switch workload.SecretType(child.Labels[workload.LabelSecretType]) {
		case workload.StateSecret:
			f.replica(child.Name).state = child
		case workload.ConfigSecret:
			f.replica(strings.TrimSuffix(child.Name, workload.ConfigSecretName(""))).config = child
		}
	}
}

// children lists the objects of one kind in an owner's fleet.
func (e *Engine) children(ctx context.Context, owner workload.Owner, kind client.ObjectList, from source) ([]client.Object, error) {
	if from == cached {
		return kube.Items(ctx, e.client, kind, client.InNamespace(e.Namespace), client.MatchingFields{ownerIndex: owner.String()})
	}
	children, err := kube.Items(ctx, e.client.Live, kind, client.InNamespace(e.Namespace), client.MatchingLabels(owner.Labels()))
	return slices.DeleteFunc(children, func(child client.Object) bool {
		childOwner, ok := e.ownerOf(child)
		return !ok || childOwner != owner
	}), err
}

// refresh reads a replica's Secrets from the API server.
func (e *Engine) refresh(ctx context.Context, plan workload.Fleet, r *Replica) error {
	read := func(secretType workload.SecretType) (*corev1.Secret, error) {
		desired := plan.Secret(r.Ordinal, secretType)
		secret, err := kube.Find[corev1.Secret](ctx, e.client.Live, desired.Namespace, desired.Name)
		if secret == nil {
			return nil, err
		}
		return secret, e.client.CheckOwner(secret, desired)
	}
	state, err := read(workload.StateSecret)
	if err != nil {
		return fmt.Errorf("refresh replica: %w", err)
	}
	config, err := read(workload.ConfigSecret)
	if err != nil {
		return fmt.Errorf("refresh replica: %w", err)
	}
	r.state, r.config = state, config
	r.parse()
	return nil
}
