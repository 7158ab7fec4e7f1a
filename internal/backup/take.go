// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package backup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/install"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

const pageSize = 500

// Take reads a backup from a cluster. The warnings say what may be missing from it.
func Take(ctx context.Context, from client.Reader, withCredentials bool) (b Backup, warnings []string, err error) {
	operator, err := install.Find(ctx, from)
	if err != nil {
		return Backup{}, nil, err
	}
	t := taker{from: from, operator: operator, leaving: sets.New[ownerKey]()}
	t.Origin, err = originOf(ctx, from, operator)
	if err != nil {
		return Backup{}, nil, err
	}
	if operator.Deployment == nil {
		t.warn("the operator's Deployment was not found, so the proxies' Secrets were looked for in the default namespace, %q", t.Origin.ProxyNamespace)
	}
	// Owners are read before Secrets, so that every owner with a device has its Secrets in the backup.
	steps := []func(context.Context) error{t.addOwners, t.addProxySecrets, t.addNamespaces}
	if withCredentials {
		steps = append(steps, t.addCredentials, t.addS3Credentials)
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return Backup{}, nil, err
		}
	}
	if !withCredentials {
		for _, secret := range absentS3Secrets(t.Objects, t.Origin.ProxyNamespace) {
			t.warn("a Recorder needs %s, which is not in the backup; --credentials includes it", describe(secret))
		}
	}
	for _, obj := range t.Objects {
		dropAllocations(obj)
		dropServerFields(obj)
	}
	sortForCreation(t.Objects)
	return t.Backup, t.warnings, nil
}

func originOf(ctx context.Context, from client.Reader, operator install.Operator) (Origin, error) {
	// Not --cluster-id, which a cluster that replaces another may share with it.
	cluster, err := install.IdentifyCluster(ctx, from, "")
	return Origin{
		Cluster:        types.UID(cluster),
		ProxyNamespace: operator.Get(install.ProxyNamespace),
		Credentials:    install.SecretNamed(operator.Get(install.CredentialsSecret), operator.Namespace()),
	}, err
}

// taker is a backup that is being read.
type taker struct {
	Backup
	from     client.Reader
	operator install.Operator
	// leaving has the owners that are being deleted.
	leaving  sets.Set[ownerKey]
	warnings []string
}

func (t *taker) warn(format string, args ...any) {
	t.warnings = append(t.warnings, fmt.Sprintf(format, args...))
}

func (t *taker) list(ctx context.Context, k kind, opts ...client.ListOption) ([]*unstructured.Unstructured, error) {
	var all []*unstructured.Unstructured
	for next := ""; ; {
		page := &unstructured.UnstructuredList{}
		page.SetGroupVersionKind(k.GroupVersion().WithKind(k.Kind + "List"))
		if err := t.from.List(ctx, page, append([]client.ListOption{client.Limit(pageSize), client.Continue(next)}, opts...)...); err != nil {
			return nil, fmt.Errorf("list %s: %w", k.GroupKind(), err)
		}
		for i := range page.Items {
			all = append(all, &page.Items[i])
		}
		next = page.GetContinue()
		if next == "" {
			return all, nil
		}
	}
}

func deleting(obj *unstructured.Unstructured) bool { return obj.GetDeletionTimestamp() != nil }

// ownerKey has no API group, so that it is the same for an original, its twin, and the owner that a Secret names.
type ownerKey struct {
	kind string
	name types.NamespacedName
}

func ownerKeyOf(obj *unstructured.Unstructured) ownerKey {
	return ownerKey{obj.GetKind(), client.ObjectKeyFromObject(obj)}
}

func (t *taker) addOwners(ctx context.Context) error {
	for _, k := range ownerKinds {
		objects, err := t.list(ctx, k)
		switch {
		case apimeta.IsNoMatchError(err) && !k.marksInstall():
			continue
		// A role that was written for an earlier release lacks the kinds of Gateways, and needs them only if those are served.
		case apierrors.IsForbidden(err) && k.isForGateways() && !t.operator.Intent().GatewayAPI:
			continue
		case apimeta.IsNoMatchError(err):
			return fmt.Errorf("this cluster has no CRD for %s, so tailnet-operator is not installed in it; check the kubeconfig's context", k.GroupKind())
		case err != nil:
			return err
		}
		for _, obj := range objects {
			wanted, err := t.wants(obj)
			if err != nil {
				return fmt.Errorf("read %s: %w", describe(obj), err)
			}
			switch {
			case wanted && !deleting(obj):
				t.Objects = append(t.Objects, obj)
			// A tailscale.com object without the finalizer has no twin, and a native one of its name is unrelated.
			case wanted && (k.Group != compatv1alpha1.GroupVersion.Group || controllerutil.ContainsFinalizer(obj, compatv1alpha1.Finalizer)):
				t.leaving.Insert(ownerKeyOf(obj))
			}
		}
	}
	t.Objects = slices.DeleteFunc(t.Objects, func(obj *unstructured.Unstructured) bool {
		return controllerutil.ContainsFinalizer(obj, compatv1alpha1.Finalizer) && t.leaving.Has(ownerKeyOf(obj))
	})
	return nil
}

// wants reports whether a user made obj for the operator.
func (t *taker) wants(obj *unstructured.Unstructured) (bool, error) {
	// An object with a finalizer may still have a device, although it no longer asks for one.
	served := controllerutil.ContainsFinalizer(obj, proxyv1alpha1.Finalizer) || controllerutil.ContainsFinalizer(obj, haingressv1alpha1.Finalizer)
	switch obj.GetKind() {
	case "Service":
		var svc corev1.Service
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &svc)
		want, _ := intent.ParseService(&svc, t.operator.Intent())
		return served || want.Direction != intent.Neither, err
	case "Ingress":
		var ing networkingv1.Ingress
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &ing)
		want, _ := intent.ParseIngress(&ing, t.operator.Intent())
		return served || want.Ours, err
	case "GatewayClass":
		controller, _, err := unstructured.NestedString(obj.Object, "spec", "controllerName")
		return controller == haingressv1alpha1.GatewayController, err
	case "Gateway":
		class, _, err := unstructured.NestedString(obj.Object, "spec", "gatewayClassName")
		return served || slices.ContainsFunc(t.Objects, func(earlier *unstructured.Unstructured) bool {
			return earlier.GetKind() == "GatewayClass" && earlier.GetName() == class
		}), err
	case "TailscaleService":
		return obj.GetLabels()[workload.LabelManagedBy] != workload.ManagedBy, nil
	}
	return true, nil
}

func (t *taker) addProxySecrets(ctx context.Context) error {
	secrets, err := t.list(ctx, secretKind, client.InNamespace(t.Origin.ProxyNamespace), client.MatchingLabels{workload.LabelManagedBy: workload.ManagedBy})
	for _, secret := range secrets {
		owner, _ := workload.OwnerOf(secret)
		// A certificate outlives its group.
		outlives := secretType(secret) == workload.CertificateSecret || !t.leaving.Has(ownerKey{owner.Kind(), owner.NamespacedName})
		if secretType(secret) != "" && !deleting(secret) && outlives {
			t.Objects = append(t.Objects, secret)
		}
	}
	return err
}

// addNamespaces adds the namespaces of the objects so far, and drops the objects of a namespace that is being deleted.
func (t *taker) addNamespaces(ctx context.Context) error {
	namespaces, err := t.list(ctx, namespaceKind)
	if err != nil {
		return err
	}
	standing := map[string]*unstructured.Unstructured{}
	for _, namespace := range slices.DeleteFunc(namespaces, deleting) {
		standing[namespace.GetName()] = namespace
	}
	if standing[t.Origin.ProxyNamespace] == nil {
		return fmt.Errorf("the proxies' namespace %q is missing or being deleted, so their identities cannot be saved", t.Origin.ProxyNamespace)
	}
	t.Objects = slices.DeleteFunc(t.Objects, func(obj *unstructured.Unstructured) bool {
		return obj.GetNamespace() != "" && standing[obj.GetNamespace()] == nil
	})
	for name := range namespacesOf(t.Objects).Insert(t.Origin.ProxyNamespace) {
		t.Objects = append(t.Objects, standing[name])
	}
	return nil
}

func namespacesOf(objects []*unstructured.Unstructured) sets.Set[string] {
	names := sets.New[string]()
	for _, obj := range objects {
		names.Insert(obj.GetNamespace())
	}
	return names.Delete("")
}

// addCredentials adds the Secrets of the operator's own tailnet and of each Tailnet.
func (t *taker) addCredentials(ctx context.Context) error {
	names := sets.New(t.Origin.Credentials.Name)
	for _, obj := range t.Objects {
		if obj.GetKind() == "Tailnet" {
			name, _, _ := unstructured.NestedString(obj.Object, "spec", "credentials", "secretName") // The schema makes it a string.
			names.Insert(name)
		}
	}
	var secrets []*unstructured.Unstructured
	for _, name := range sets.List(names) {
		secrets = append(secrets, secretKind.named(t.Origin.Credentials.Namespace, name))
	}
	return t.addNamed(ctx, secrets)
}

func (t *taker) addS3Credentials(ctx context.Context) error {
	return t.addNamed(ctx, absentS3Secrets(t.Objects, t.Origin.ProxyNamespace))
}

// addNamed reads and adds Secrets that hold credentials.
func (t *taker) addNamed(ctx context.Context, secrets []*unstructured.Unstructured) error {
	var errs []error
	for _, secret := range secrets {
		switch err := t.from.Get(ctx, client.ObjectKeyFromObject(secret), secret); {
		case apierrors.IsNotFound(err) || deleting(secret):
			t.warn("the credentials in %s are not in the backup, because it is missing or being deleted", describe(secret))
		case err != nil:
			errs = append(errs, fmt.Errorf("read %s: %w", describe(secret), err))
		default:
			t.Objects = append(t.Objects, secret)
		}
	}
	return errors.Join(errs...)
}
