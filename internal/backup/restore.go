// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package backup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"sigs.k8s.io/controller-runtime/pkg/client"

	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/install"
	"github.com/tailnet-operator/tailnet-operator/internal/kinds"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

const retryInterval = 250 * time.Millisecond

// Action is what a restore does about an object.
type Action string

// The actions.
const (
	Created     Action = "created"
	Overwritten Action = "overwritten"
	Unchanged   Action = "unchanged"
	Failed      Action = "failed"
)

// Outcome is what became of one object of a backup.
type Outcome struct {
	Object string `json:"object"`
	Action Action `json:"action"`
	// Detail explains the action, if that is needed.
	Detail string `json:"detail,omitempty"`
}

// Options are the settings of a restore.
type Options struct {
	// DryRun reports the outcomes, and writes nothing.
	DryRun bool
	// Overwrite replaces the identity of a replica that has another than the backup's.
	Overwrite bool
	// RetryFor is how long to retry a write while the API server or a webhook is unavailable.
	RetryFor time.Duration
	// Note receives what the user should know while the restore runs.
	Note func(string)
}

// restorer is a restore in progress.
type restorer struct {
	Options
	client   client.Client
	operator install.Operator
	outcomes []Outcome
}

// Restore puts b into a cluster, and returns what it did, also if it fails. It can be repeated.
func Restore(ctx context.Context, c client.Client, b Backup, options Options) ([]Outcome, error) {
	if err := checkCRDs(c.RESTMapper(), b); err != nil {
		return nil, err
	}
	operator, err := install.Find(ctx, c)
	if err != nil {
		return nil, err
	}
	here, err := originOf(ctx, c, operator)
	if err != nil {
		return nil, err
	}
	switch {
	case operator.Deployment == nil:
		here.ProxyNamespace, here.Credentials = b.Origin.ProxyNamespace, b.Origin.Credentials
		options.Note(fmt.Sprintf("The operator's Deployment was not found. Install it with %q as the proxies' namespace.", here.ProxyNamespace))
	case here.ProxyNamespace != b.Origin.ProxyNamespace:
		options.Note(fmt.Sprintf("The Secrets from namespace %q go to %q, where this cluster's proxies run.", b.Origin.ProxyNamespace, here.ProxyNamespace))
	}
	r := &restorer{Options: options, client: c, operator: operator}
	objects := relocate(b, here)
	r.noteMissingS3Secrets(ctx, objects, here.ProxyNamespace)
	err = r.run(ctx, objects)
	return r.outcomes, err
}

func checkCRDs(mapper apimeta.RESTMapper, b Backup) error {
	for _, k := range ownerKinds {
		if !k.marksInstall() && !slices.ContainsFunc(b.Objects, k.matches) {
			continue
		}
		switch _, err := mapper.RESTMapping(k.GroupKind(), k.Version); {
		case apimeta.IsNoMatchError(err) && k.Group == compatv1alpha1.GroupVersion.Group:
			return fmt.Errorf("the backup has a %s, and this cluster has no CRD for it; install tailnet-operator with the tailscale.com API group", k.GroupKind())
		case apimeta.IsNoMatchError(err) && kinds.Named(k.Kind).Optional:
			return fmt.Errorf("the backup has a %s, and this cluster has no CRD for it; install the CRDs of Gateway API", k.Kind)
		case apimeta.IsNoMatchError(err):
			return fmt.Errorf("this cluster has no CRD for %s; install or upgrade tailnet-operator first, or check the kubeconfig's context", k.GroupKind())
		case err != nil:
			return fmt.Errorf("look for the CRD of %s: %w", k.GroupKind(), err)
		}
	}
	return nil
}

// relocate returns the objects of b with its Secrets where another install keeps them, and with each namespace that they need.
func relocate(b Backup, here Origin) []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	namespaces, amongProxies := map[string]*unstructured.Unstructured{}, b.amongProxies()
	for _, obj := range b.Objects {
		obj = obj.DeepCopy()
		switch {
		case namespaceKind.matches(obj):
			namespaces[obj.GetName()] = obj
			continue
		case amongProxies(obj):
			obj.SetNamespace(here.ProxyNamespace)
		case secretKind.matches(obj):
			obj.SetNamespace(here.Credentials.Namespace)
			if obj.GetName() == b.Origin.Credentials.Name {
				obj.SetName(here.Credentials.Name)
			}
		}
		objects = append(objects, obj)
	}
	// The proxies need the Pod Security labels of their namespace under its new name too.
	namespaces[here.ProxyNamespace] = namespaces[b.Origin.ProxyNamespace].DeepCopy()
	namespaces[here.ProxyNamespace].SetName(here.ProxyNamespace)
	for name := range namespacesOf(objects) {
		if namespaces[name] == nil {
			namespaces[name] = namespaceKind.named("", name)
		}
		objects = append(objects, namespaces[name])
	}
	sortForCreation(objects)
	return objects
}

func (r *restorer) run(ctx context.Context, objects []*unstructured.Unstructured) error {
	firstOwner := slices.IndexFunc(objects, func(obj *unstructured.Unstructured) bool {
		return !namespaceKind.matches(obj) && !secretKind.matches(obj)
	})
	if firstOwner < 0 {
		firstOwner = len(objects)
	}
	replicas := replicasOf(objects)
	for _, obj := range objects[:firstOwner] {
		var err error
		switch secretType(obj) {
		case workload.StateSecret, workload.ConfigSecret:
			if one := replicas[replicaName(obj)]; obj == one.leader() {
				err = r.attempt(ctx, obj, func() error { return r.restoreReplica(ctx, one) })
			}
		case accountsSecret:
			err = r.attempt(ctx, obj, func() error { return r.restoreAccounts(ctx, obj) })
		case workload.CertificateSecret:
			err = r.attempt(ctx, obj, func() error { return r.restoreCertificate(ctx, obj) })
		default:
			err = r.attempt(ctx, obj, func() error { return r.createIfAbsent(ctx, obj) })
		}
		if err != nil {
			return err
		}
	}
	if err := r.failures(); err != nil {
		return fmt.Errorf("%w. The objects that own the proxies were not created, because they would get new devices", err)
	}
	for _, obj := range objects[firstOwner:] {
		if err := r.attempt(ctx, obj, func() error { return r.createIfAbsent(ctx, obj) }); err != nil {
			return err
		}
	}
	return r.failures()
}

func (r *restorer) failures() error {
	failed := slices.DeleteFunc(slices.Clone(r.outcomes), func(o Outcome) bool { return o.Action != Failed })
	if len(failed) == 0 {
		return nil
	}
	return fmt.Errorf("%d of the objects cannot be restored; deal with each that is listed as failed, and run this again", len(failed))
}

func (r *restorer) record(obj *unstructured.Unstructured, action Action, detail string) {
	r.outcomes = append(r.outcomes, Outcome{Object: describe(obj), Action: action, Detail: detail})
}

// attempt calls restore, and retries it after a transient error. It records a refusal as the outcome of obj, and returns
// an error only if there is no point in going on to other objects.
func (r *restorer) attempt(ctx context.Context, obj *unstructured.Unstructured, restore func() error) error {
	deadline, noted := time.Now().Add(r.RetryFor), false
	for {
		err := restore()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return fmt.Errorf("stopped at %s; run this again to carry on: %w", describe(obj), ctx.Err())
		case !kube.IsStale(err) && !unavailable(err):
			r.record(obj, Failed, err.Error())
			return nil
		case time.Now().After(deadline):
			r.record(obj, Failed, err.Error())
			return fmt.Errorf("gave up on %s after %s: %w; `kubectl tailnet doctor` checks the operator and its webhook, then run this again",
				describe(obj), r.RetryFor, err)
		case unavailable(err) && !noted:
			noted = true
			r.Note(fmt.Sprintf("Retrying %s for up to %s: %v", describe(obj), r.RetryFor, err))
		}
		select {
		case <-ctx.Done():
		case <-time.After(retryInterval):
		}
	}
}

// unavailable reports whether the API server, or a webhook that it calls, did not answer.
func unavailable(err error) bool {
	return apierrors.IsInternalError(err) || apierrors.IsServiceUnavailable(err) || apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err) ||
		apierrors.IsTooManyRequests(err) || utilnet.IsConnectionRefused(err) || utilnet.IsProbableEOF(err)
}

// stored returns what the cluster has under the name of obj, or nil.
func (r *restorer) stored(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	current := allKinds[rank(obj)].named("", "")
	if err := r.client.Get(ctx, client.ObjectKeyFromObject(obj), current); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if deleting(current) {
		return nil, errors.New(describe(current) + " is being deleted; wait until it is gone")
	}
	return current, nil
}

func (r *restorer) createIfAbsent(ctx context.Context, obj *unstructured.Unstructured) error {
	current, err := r.stored(ctx, obj)
	if err != nil {
		return err
	}
	if current != nil {
		r.record(obj, Unchanged, "it exists")
		return nil
	}
	return r.write(ctx, obj, nil, "")
}

// write creates obj, or puts it in the place of current, which may be nil. The detail is reported for an overwrite.
func (r *restorer) write(ctx context.Context, obj, current *unstructured.Unstructured, detail string) error {
	var err error
	switch sent := obj.DeepCopy(); {
	case r.DryRun:
	case current == nil:
		err = r.client.Create(ctx, sent)
	default:
		sent.SetResourceVersion(current.GetResourceVersion())
		sent.SetFinalizers(current.GetFinalizers())
		err = r.client.Update(ctx, sent)
	}
	switch {
	case err != nil:
		return err
	case current == nil:
		r.record(obj, Created, "")
	default:
		// An attempt that is repeated after a conflict writes a replica's config Secret again.
		r.outcomes = slices.DeleteFunc(r.outcomes, func(o Outcome) bool { return o.Object == describe(obj) })
		r.record(obj, Overwritten, detail)
	}
	return nil
}
