// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package fleet

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// annotationOrigin holds an origin on both Secrets of a replica.
const annotationOrigin = "proxy.tailscale.com/origin"

// origin records the name and the cluster that a Secret was created with, which shows when it has been copied.
type origin struct {
	Secret string `json:"secret"`
	Cluster
	// Previous is the cluster ID that the replica last had before this one, and MovedAt when that changed.
	Previous string    `json:"previous,omitempty"`
	MovedAt  time.Time `json:"movedAt,omitzero"`
}

// Cluster identifies a cluster.
type Cluster struct {
	// ID is the cluster's --cluster-id, which an admin may have given to another cluster too. UID is the UID of its
	// namespace kube-system.
	ID  string `json:"clusterID"`
	UID string `json:"clusterUID"`
}

// unknownCluster stands for the cluster that a restored Secret came from, if the Secret has no origin annotation.
var unknownCluster = Cluster{UID: "unknown"}

// originOf returns the zero value for a Secret that is nil, or that is older than the annotation.
func originOf(secret *corev1.Secret) (o origin) {
	if secret != nil {
		_ = json.Unmarshal([]byte(secret.Annotations[annotationOrigin]), &o) // A malformed annotation counts as absent, and is rewritten.
	}
	return o
}

// IsCopy reports whether an object is a replica's Secret that someone has saved under another name.
func IsCopy(obj client.Object) bool {
	secret, isSecret := obj.(*corev1.Secret)
	if secretType := workload.SecretType(obj.GetLabels()[workload.LabelSecretType]); !isSecret || (secretType != workload.StateSecret && secretType != workload.ConfigSecret) {
		return false
	}
	if original := originOf(secret).Secret; original != "" && original != secret.Name {
		return true
	}
	// Without the annotation, a copy is recognised by a name that no replica would have.
	owner, _ := workload.OwnerOf(secret)
	fleet, _ := splitName(secret)
	return fleet == "" || strings.HasPrefix(fleet, owner.FleetName()+"-")
}

// markForeign notes which replicas were restored from another cluster.
func (e *Engine) markForeign(ctx context.Context, f *Observed) error {
	for _, r := range f.Replicas {
		state, config := originOf(r.state), originOf(r.config)
		r.origin = state
		if state.UID == "" {
			r.origin = config
		}
		if r.state != nil && config.UID != "" && config.UID != e.ClusterUID && r.record.DeviceID != r.Report.DeviceID {
			r.origin = config // The config Secret was restored over a replica that had already started here.
		}
		r.foreign = r.origin.UID != "" && r.origin.UID != e.ClusterUID
		if r.origin.UID != "" || r.identity().id == "" {
			continue
		}
		ranHere, err := e.ranHere(ctx, f, r.tailnet)
		if err != nil {
			return err
		}
		if !ranHere {
			r.foreign, r.origin.Cluster = true, unknownCluster
		}
	}
	return nil
}

// ranHere reports whether a fleet whose Secrets have no origin annotation has run in this cluster. That is so after an
// upgrade or a migration, and not after a restore.
func (e *Engine) ranHere(ctx context.Context, f *Observed, tailnetName string) (bool, error) {
	if slices.ContainsFunc(f.Replicas, func(r *Replica) bool {
		return r.record.Adopted || (r.Pod != nil && r.Report.PodUID == r.Pod.UID) || originOf(r.state).UID == e.ClusterUID
	}) {
		return true, nil
	}
	page, err := e.Ledger.Open(ctx, tailnetName)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(f.Replicas, func(r *Replica) bool { _, listed := page.Devices[r.identity().id]; return listed }), nil
}

// claim annotates a Secret as belonging to this cluster, and ends its grace period as an orphan.
func (e *Engine) claim(r *Replica, secret *corev1.Secret) {
	if r.origin.ID != "" && r.origin.ID != e.ClusterID {
		r.origin.Previous, r.origin.MovedAt = r.origin.ID, time.Now().UTC().Truncate(time.Second)
	}
	r.origin.Cluster, r.origin.Secret = Cluster{ID: e.ClusterID, UID: e.ClusterUID}, secret.Name
	encoded, _ := json.Marshal(r.origin) // It holds nothing that JSON cannot express.
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, annotationOrigin, string(encoded))
	delete(secret.Annotations, meta.AnnotationOrphanedSince)
}
