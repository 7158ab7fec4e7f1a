// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package drain takes everything off the tailnet before the operator is uninstalled. It deletes the operator's custom
// resources, and waits while the other controllers clean up and remove their finalizers from Services and Ingresses.
package drain

import (
	"context"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/kinds"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/ledger"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
	"github.com/tailnet-operator/tailnet-operator/internal/pause"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/removal"
	"github.com/tailnet-operator/tailnet-operator/internal/uninstallrequest"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// The keys of the request's ConfigMap in which the operator reports its progress.
const (
	// KeyState is StateDraining, and then StateDone.
	KeyState = "state"
	// KeyWaitingFor names some of what is left.
	KeyWaitingFor = "waitingFor"

	StateDraining = "draining"
	StateDone     = "done"
)

const (
	pollInterval = 500 * time.Millisecond
	maxNamed     = 10

	upstreamAccountFinalizer = "tailscale.com/acme-account-protection"
)

// Reconciler answers a request for a drain.
type Reconciler struct {
	Client    owned.Client
	Uninstall uninstallrequest.Watcher
	Ledger    ledger.Ledger
	// ProxyNamespace is the proxies' namespace.
	ProxyNamespace string
}

// step removes one group of objects or waits for their removal, and returns those that are left.
type step func(context.Context) ([]client.Object, error)

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	pass, err := pause.Guard(mgr, nil, nil, reconciler.ReportErrors(r.Client, r.subject, r.reconcile))
	if err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).
		Named("drain").
		WithOptions(reconciler.Options()).
		For(&corev1.ConfigMap{}, builder.WithPredicates(predicate.NewPredicateFuncs(r.Uninstall.Is))).
		Complete(pass)
}

// stages returns the steps of a drain. A stage starts when the one before it has nothing left, so that each object can
// withdraw its traffic while its proxies and credentials still exist.
func (r *Reconciler) stages() [][]step {
	layers := map[kinds.Layer][]step{}
	for _, kind := range kinds.All() {
		if kind.BuiltIn {
			layers[kind.Layer] = append(layers[kind.Layer], r.released(kind))
		} else {
			layers[kind.Layer] = append(layers[kind.Layer], r.deleted(kind.NewList()))
		}
	}
	var last []step
	for _, kind := range kinds.Mirrored() {
		last = append(last, r.deleted(kind.Original().NewList()))
	}
	last = append(last,
		// Certificates and shared accounts outlive their groups, and after the uninstall nothing would delete them.
		r.deletedCertificates, r.deletedAccounts,
		r.generated(&appsv1.StatefulSetList{}), r.generated(&corev1.SecretList{}), r.generated(&corev1.ServiceList{}),
		r.generated(&corev1.ConfigMapList{}), r.generated(&discoveryv1.EndpointSliceList{}), r.generated(&rbacv1.RoleList{}),
		r.generated(&rbacv1.RoleBindingList{}), r.generated(&admissionv1.ValidatingAdmissionPolicyList{}),
		r.generated(&admissionv1.ValidatingAdmissionPolicyBindingList{}), r.generated(&networkingv1.NetworkPolicyList{}),
	)
	return [][]step{layers[kinds.Traffic], layers[kinds.SharedProxies], layers[kinds.Settings], last}
}

// subject returns the request for the drain, which carries the Events about it.
func (r *Reconciler) subject(ctx context.Context, _ client.ObjectKey) client.Object {
	if request := r.Uninstall.Request(ctx); request != nil {
		return request
	}
	return nil
}

func (r *Reconciler) reconcile(ctx context.Context, _ ctrl.Request) (verdict.Verdict, error) {
	request := r.Uninstall.Request(ctx)
	if request == nil {
		return verdict.Verdict{}, r.deleteStale(ctx)
	}
	var left []string
	for i, stage := range r.stages() {
		for _, step := range stage {
			objects, err := step(ctx)
			if err != nil {
				return verdict.Verdict{}, err
			}
			for _, obj := range objects {
				left = append(left, r.Client.Describe(obj))
			}
		}
		if len(left) == 0 && i > 0 {
			// The sweep and the registrar still have to delete these devices and Tailscale Services, and need the Tailnets
			// for that.
			var err error
			left, err = r.Ledger.Pending(ctx)
			if err != nil {
				return verdict.Verdict{}, err
			}
		}
		if len(left) > 0 {
			break
		}
	}

	answer := map[string]string{KeyState: StateDone}
	slices.Sort(left)
	if len(left) > 0 {
		answer = map[string]string{KeyState: StateDraining, KeyWaitingFor: strings.Join(left[:min(len(left), maxNamed)], ", ")}
		if len(left) > maxNamed {
			answer[KeyWaitingFor] += " and more"
		}
	}
	err := client.IgnoreNotFound(r.Client.Change(ctx, request, func() {
		request.Data = answer
		if uid := r.Uninstall.Installation.UID; uid != "" {
			metav1.SetMetaDataAnnotation(&request.ObjectMeta, uninstallrequest.AnnotationInstall, string(uid))
		}
	}))
	return verdict.Wait(meta.ReasonWithdrawing, "draining").Retry(pollInterval), err
}

// +kubebuilder:rbac:groups="",namespace=tailnet-operator-system,resources=configmaps,resourceNames=tailnet-operator-drain,verbs=delete

// deleteStale deletes a request that was made for another install. The plugin would take its answer for that of a new
// request.
func (r *Reconciler) deleteStale(ctx context.Context) error {
	request, err := kube.Find[corev1.ConfigMap](ctx, r.Client, r.Uninstall.Namespace, uninstallrequest.Name)
	if request == nil || !r.Uninstall.Installation.IsLeftover(request) {
		return err
	}
	if err := r.Client.Remove(ctx, request); err != nil {
		return err
	}
	ctrl.LoggerFrom(ctx).Info("Deleted a drain request that was made for another install",
		"requestCreated", request.CreationTimestamp.Time, "answeredBy", request.Annotations[uninstallrequest.AnnotationInstall],
		"installCreated", r.Uninstall.Installation.Created, "install", r.Uninstall.Installation.UID)
	return nil
}

// released waits for the objects of a built-in kind to lose our finalizers.
func (r *Reconciler) released(kind kinds.Kind) step {
	return func(ctx context.Context) ([]client.Object, error) {
		all, err := kube.Items(ctx, r.Client, kind.NewList(), client.UnsafeDisableDeepCopy)
		if err != nil && kind.Optional {
			return nil, nil // No controller watches the kind, so none would remove a finalizer.
		}
		return slices.DeleteFunc(all, func(obj client.Object) bool {
			return !controllerutil.ContainsFinalizer(obj, proxyv1alpha1.Finalizer) && !controllerutil.ContainsFinalizer(obj, haingressv1alpha1.Finalizer)
		}), err
	}
}

// deleted deletes the objects of a kind, whose CRD may be missing. It bypasses the cache, so that it misses no object.
func (r *Reconciler) deleted(kind client.ObjectList, opts ...client.ListOption) step {
	return func(ctx context.Context) ([]client.Object, error) {
		all, err := kube.Items(ctx, r.Client.Live, kind, opts...)
		if kube.IsUnknownKind(err) {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		return all, kube.All(all, func(obj client.Object) error { return r.Client.Remove(ctx, obj) })
	}
}

func (r *Reconciler) deletedCertificates(ctx context.Context) ([]client.Object, error) {
	all, err := kube.Items(ctx, r.Client.Live, &corev1.SecretList{}, client.InNamespace(r.ProxyNamespace), client.MatchingLabels{
		workload.LabelManagedBy: workload.ManagedBy, workload.LabelSecretType: string(workload.CertificateSecret),
	})
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, workload.IsCopiedCertificate)
	return all, kube.All(all, func(secret client.Object) error {
		uninstall := removal.Case{Kind: removal.Certificate, Name: secret.GetName(), Cause: removal.Uninstall}
		_, err := removal.Remover{Client: r.Client}.Remove(ctx, secret, uninstall, func() error { return r.Client.Remove(ctx, secret) })
		return err
	})
}

func (r *Reconciler) deletedAccounts(ctx context.Context) ([]client.Object, error) {
	secret, err := kube.Find[corev1.Secret](ctx, r.Client.Live, r.ProxyNamespace, workload.AccountsSecretName)
	if secret == nil || !workload.IsAccountsSecret(secret) {
		return nil, err
	}
	uninstall := removal.Case{Kind: removal.ACMEAccount, Name: secret.Name, Cause: removal.Uninstall}
	_, err = removal.Remover{Client: r.Client}.Remove(ctx, secret, uninstall, func() error {
		// Tailscale's operator, which may have made it, is no longer there to remove its finalizer.
		if err := r.Client.SetFinalizer(ctx, secret, upstreamAccountFinalizer, false); err != nil {
			return err
		}
		return r.Client.Remove(ctx, secret)
	})
	return []client.Object{secret}, err
}

// generated waits for the other controllers to delete the objects of a kind that they generated.
func (r *Reconciler) generated(kind client.ObjectList) step {
	return func(ctx context.Context) ([]client.Object, error) {
		all, err := kube.Items(ctx, r.Client, kind, client.UnsafeDisableDeepCopy)
		return slices.DeleteFunc(all, func(obj client.Object) bool {
			_, ours := workload.OwnerOf(obj)
			return !ours || fleet.IsCopy(obj) || workload.IsCopiedCertificate(obj) || (obj.GetNamespace() != "" && obj.GetNamespace() != r.ProxyNamespace)
		}), err
	}
}
