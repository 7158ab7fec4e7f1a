// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package backup saves the proxies' identities and the objects that they belong to, and restores them. It does the work
// of `kubectl tailnet backup` and `kubectl tailnet restore`.
package backup

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/kinds"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// Backup is the contents of a backup file.
type Backup struct {
	Origin Origin
	// Objects are in the order in which they can be created.
	Objects []*unstructured.Unstructured
}

// Origin is the cluster that a backup was taken from.
type Origin struct {
	// Cluster is the UID of its namespace kube-system.
	Cluster        types.UID
	ProxyNamespace string
	// Credentials is the Secret of the default tailnet, whether or not the backup includes it.
	Credentials types.NamespacedName
}

// kind is a kind of object that a backup can hold.
type kind struct {
	schema.GroupVersionKind
	namespaced bool
}

var (
	namespaceKind = kind{corev1.SchemeGroupVersion.WithKind("Namespace"), false}
	secretKind    = kind{corev1.SchemeGroupVersion.WithKind("Secret"), true}
	serviceKind   = kind{corev1.SchemeGroupVersion.WithKind("Service"), true}

	ownerKinds = listOwnerKinds()
	// allKinds are in the order in which their objects are restored.
	allKinds = slices.Concat([]kind{namespaceKind, secretKind}, ownerKinds)
)

// listOwnerKinds returns the kinds that users create for the operator. A native kind comes before its counterpart in
// tailscale.com, or the operator would race the restore to create the twin.
func listOwnerKinds() []kind {
	var owners []kind
	for _, k := range kinds.All() {
		owners = append(owners, kind{k.GroupVersionKind, k.Namespaced})
		if k.Mirrored {
			owners = append(owners, kind{k.Original().GroupVersionKind, k.Namespaced})
		}
	}
	return owners
}

// marksInstall reports whether every release has the kind. An install may lack any other, by choice or by age.
func (k kind) marksInstall() bool {
	return k.GroupVersionKind == kinds.Named("ProxyGroup").GroupVersionKind
}

func (k kind) isForGateways() bool { return kinds.Named(k.Kind).Optional || k.Kind == "AccessPolicy" }

func (k kind) matches(obj *unstructured.Unstructured) bool {
	return obj.GroupVersionKind() == k.GroupVersionKind
}

func (k kind) named(namespace, name string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(k.GroupVersionKind)
	obj.SetNamespace(namespace)
	obj.SetName(name)
	return obj
}

// rank returns the position of an object's kind in allKinds, or -1.
func rank(obj *unstructured.Unstructured) int {
	return slices.IndexFunc(allKinds, func(k kind) bool { return k.matches(obj) })
}

func sortForCreation(objects []*unstructured.Unstructured) {
	slices.SortFunc(objects, func(a, b *unstructured.Unstructured) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
}

// accountsSecret is the secretType of the shared ACME accounts, whose Secret has no label for it.
const accountsSecret workload.SecretType = "accounts"

// secretType returns what a Secret of the proxies holds, or "" for any other object.
func secretType(obj *unstructured.Unstructured) workload.SecretType {
	if secretKind.matches(obj) && workload.IsAccountsSecret(obj) {
		return accountsSecret
	}
	held := workload.SecretType(obj.GetLabels()[workload.LabelSecretType])
	known := []workload.SecretType{workload.StateSecret, workload.ConfigSecret, workload.CertificateSecret}
	if _, ours := workload.OwnerOf(obj); ours && secretKind.matches(obj) && slices.Contains(known, held) {
		return held
	}
	return ""
}

// describe names an object as in `Secret "tailscale/web-0"`, with the API group where a kind is in two.
func describe(obj *unstructured.Unstructured) string {
	name := obj.GetKind()
	if gvk := obj.GroupVersionKind(); gvk.Group == compatv1alpha1.GroupVersion.Group {
		name = gvk.GroupKind().String()
	}
	return fmt.Sprintf("%s %q", name, path.Join(obj.GetNamespace(), obj.GetName()))
}

// Counts is how much a backup holds.
type Counts struct{ Replicas, Certificates, Credentials, Objects int }

// Count returns how much b holds. Namespaces are not counted.
func (b Backup) Count() Counts {
	var counts Counts
	for _, obj := range b.Objects {
		switch held := secretType(obj); {
		case held == workload.ConfigSecret || namespaceKind.matches(obj):
		case held == workload.StateSecret:
			counts.Replicas++
		case held == workload.CertificateSecret:
			counts.Certificates++
		case held == "" && secretKind.matches(obj):
			counts.Credentials++
		default:
			counts.Objects++
		}
	}
	return counts
}
