// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package fleet

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// Observed is a fleet's objects, as last read from the cluster.
type Observed struct {
	// StatefulSet is nil while there is none.
	StatefulSet *appsv1.StatefulSet
	// Replicas has an entry for every ordinal with a Pod or a Secret, in order.
	Replicas []*Replica
	// Plan is what Sync worked towards. It is nil if the fleet was only observed.
	Plan *workload.DesiredFleet

	owner workload.Owner
	// name is the StatefulSet's, which every replica's starts with.
	name string
	// strays are Secrets that have the fleet's labels and belong to no replica, such as copies.
	strays []*corev1.Secret
}

// memberKinds are what replicas are made of.
var memberKinds = []client.ObjectList{&appsv1.StatefulSetList{}, &corev1.PodList{}, &corev1.SecretList{}}

// memberName matches the name of a replica's Pod or Secret: the fleet's name, an ordinal and perhaps a suffix.
var memberName = regexp.MustCompile(`^(.+)-(0|[1-9]\d{0,8})(` + workload.ConfigSecretName("") + `)?$`)

func replicaName(fleet string, ordinal int32) string { return fmt.Sprint(fleet, "-", ordinal) }

// placeOf is splitName, but returns "" for a copy of a Secret.
func placeOf(child client.Object) (fleet string, ordinal int32) {
	if IsCopy(child) {
		return "", 0
	}
	return splitName(child)
}

// splitName returns the fleet and the ordinal that a Pod or Secret is named for. It returns "" for any other name.
func splitName(child client.Object) (fleet string, ordinal int32) {
	parts := memberName.FindStringSubmatch(child.GetName())
	isConfig := child.GetLabels()[workload.LabelSecretType] == string(workload.ConfigSecret)
	if parts == nil || isConfig != (parts[3] != "") {
		return "", 0
	}
	number, _ := strconv.ParseInt(parts[2], 10, 32) // Nine digits fit.
	return parts[1], int32(number)
}

// nameOf returns the name of an owner's fleet. An adopted fleet keeps its old name, which has to be read from its objects.
func nameOf(owner workload.Owner, children []client.Object) string {
	var sets, members []string
	for _, child := range children {
		if _, isSet := child.(*appsv1.StatefulSet); isSet {
			sets = append(sets, child.GetName())
		} else if name, _ := placeOf(child); name != "" {
			members = append(members, name)
		}
	}
	for _, candidates := range [][]string{sets, members} {
		if len(candidates) > 0 && !slices.Contains(candidates, owner.FleetName()) {
			// A copy's name is usually the original's with a suffix, so the shortest name wins.
			return slices.MinFunc(candidates, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
		} else if len(candidates) > 0 {
			break
		}
	}
	return owner.FleetName()
}

// newObserved sorts an owner's StatefulSet, Pods and Secrets into replicas.
func (e *Engine) newObserved(owner workload.Owner, children []client.Object) *Observed {
	f := &Observed{owner: owner, name: nameOf(owner, children)}
	for _, child := range children {
		name, ordinal := placeOf(child)
		switch child := child.(type) {
		case *appsv1.StatefulSet:
			if child.Name == f.name {
				f.StatefulSet = child
			}
		case *corev1.Pod:
			if name == f.name {
				f.replica(ordinal).Pod = child
			}
		case *corev1.Secret:
			switch secretType := workload.SecretType(child.Labels[workload.LabelSecretType]); {
			case name != f.name:
				f.strays = append(f.strays, child)
			case secretType == workload.StateSecret:
				f.replica(ordinal).state = child
			case secretType == workload.ConfigSecret:
				f.replica(ordinal).config = child
			}
		}
	}
	for _, r := range f.Replicas {
		r.parse(e.programs)
	}
	return f
}

// replica returns the replica with an ordinal, adding it if need be.
func (f *Observed) replica(ordinal int32) *Replica {
	i, found := slices.BinarySearchFunc(f.Replicas, ordinal, func(r *Replica, o int32) int { return cmp.Compare(r.Ordinal, o) })
	if !found {
		f.Replicas = slices.Insert(f.Replicas, i, &Replica{Name: replicaName(f.name, ordinal), Ordinal: ordinal, owner: f.owner})
	}
	return f.Replicas[i]
}

// secrets returns the Secrets of all replicas.
func (f *Observed) secrets() []*corev1.Secret {
	var secrets []*corev1.Secret
	for _, r := range f.Replicas {
		secrets = append(secrets, r.secrets()...)
	}
	return secrets
}

// Observe returns an owner's fleet from the cache. It is never nil.
func (e *Engine) Observe(ctx context.Context, owner workload.Owner) (*Observed, error) {
	return e.observe(ctx, owner, cached)
}

// HasTrace reports whether the cache shows any object of an owner's fleet.
func (e *Engine) HasTrace(ctx context.Context, owner workload.Owner) (bool, error) {
	kinds := slices.Clone(memberKinds)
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

// source is where a read goes.
type source bool

const (
	cached source = false
	live   source = true
)

func (e *Engine) observe(ctx context.Context, owner workload.Owner, from source) (*Observed, error) {
	var all []client.Object
	for _, kind := range memberKinds {
		children, err := e.children(ctx, owner, kind, from)
		if err != nil {
			return &Observed{}, err
		}
		all = append(all, children...)
	}
	fleet := e.newObserved(owner, all)
	return fleet, e.markForeign(ctx, fleet)
}

// children lists the objects of one kind in an owner's fleet.
func (e *Engine) children(ctx context.Context, owner workload.Owner, kind client.ObjectList, from source) ([]client.Object, error) {
	if from == cached {
		return e.Children(ctx, owner, kind)
	}
	children, err := kube.Items(ctx, e.client.Live, kind, client.InNamespace(e.Namespace), client.MatchingLabels(owner.Labels()))
	return slices.DeleteFunc(children, func(child client.Object) bool {
		childOwner, ok := e.OwnerOf(child)
		return !ok || childOwner != owner
	}), err
}

// refresh reads a replica's Secrets from the API server.
func (e *Engine) refresh(ctx context.Context, plan workload.DesiredFleet, fleet *Observed, r *Replica) error {
	read := func(secretType workload.SecretType) (*corev1.Secret, error) {
		desired := plan.Secret(r.Ordinal, secretType)
		secret, err := kube.Find[corev1.Secret](ctx, e.client.Live, desired.Namespace, desired.Name)
		switch {
		case secret == nil:
			return nil, err
		case plan.Owner.Owns(secret) && IsCopy(secret):
			return nil, verdict.Stall(meta.ReasonNameTaken, "%s is a copy of Secret %q, and has the name that a replica needs; save the copy under another name",
				e.client.Describe(secret), originOf(secret).Secret)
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
	r.parse(e.programs)
	return e.markForeign(ctx, fleet)
}
