// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/kinds"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
	"github.com/tailnet-operator/tailnet-operator/internal/pause"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/tailnet"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// +kubebuilder:rbac:groups=proxy.tailscale.com,resources=tailnets,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=proxy.tailscale.com,resources=tailnets/status,verbs=patch

// verifyInterval is how soon credentials that were revoked in the admin console show in a Tailnet's status.
const verifyInterval = 5 * time.Minute

// TailnetReconciler reports whether a Tailnet's credentials work, and blocks its deletion while it is in use.
type TailnetReconciler struct {
	Client   owned.Client
	Fleets   *fleet.Engine
	Tailnets *tailnet.Registry

	events *reconciler.EventRecorder
}

// SetupWithManager registers the controller.
func (r *TailnetReconciler) SetupWithManager(mgr ctrl.Manager) error {
	r.events = reconciler.NewEventRecorder(r.Client)
	dependents, err := kube.IndexDependents(mgr, &proxyv1alpha1.TailnetList{}, "credentials", func(obj *proxyv1alpha1.Tailnet) []kube.Ref {
		secret := r.Tailnets.CredentialsOf(obj)
		return []kube.Ref{kube.RefTo[corev1.Secret](secret.Namespace, secret.Name)}
	})
	if err != nil {
		return err
	}
	pass, err := pause.Guard(mgr, &proxyv1alpha1.Tailnet{}, r.events, r.reconcile)
	if err != nil {
		return err
	}
	b := ctrl.NewControllerManagedBy(mgr).
		Named("tailnet").
		WithOptions(reconciler.Options()).
		For(&proxyv1alpha1.Tailnet{}, builder.WithPredicates(kube.SpecOrFinalizersChanged)).
		Watches(&corev1.Secret{}, dependents.Enqueue()).
		Watches(&corev1.Secret{}, r.enqueueIfDeleting(fleet.TailnetOf))
	for _, kind := range kinds.OnTailnet() {
		b = b.Watches(kind.New(), r.enqueueIfDeleting(kind.TailnetOf))
	}
	return b.Complete(pass)
}

// enqueueIfDeleting queues the Tailnet that an object uses, but only while the Tailnet is being deleted. At other times
// its users do not matter, and each pass costs a call to the admin API.
func (r *TailnetReconciler) enqueueIfDeleting(tailnetOf func(client.Object) string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, user client.Object) []ctrl.Request {
		obj, _ := kube.Find[proxyv1alpha1.Tailnet](ctx, r.Client, "", tailnetOf(user), client.UnsafeDisableDeepCopy)
		if obj == nil || obj.DeletionTimestamp.IsZero() {
			return nil
		}
		return []ctrl.Request{{NamespacedName: client.ObjectKeyFromObject(obj)}}
	})
}

func (r *TailnetReconciler) reconcile(ctx context.Context, req ctrl.Request) (verdict.Verdict, error) {
	obj, err := kube.Find[proxyv1alpha1.Tailnet](ctx, r.Client, "", req.Name)
	if obj == nil {
		r.events.Forget(req.NamespacedName)
		return verdict.Verdict{}, err
	}

	var v verdict.Verdict
	switch {
	case !obj.DeletionTimestamp.IsZero():
		users, err := r.users(ctx, obj)
		if err != nil {
			return verdict.Verdict{}, err
		}
		if len(users) == 0 {
			return verdict.Verdict{}, r.Client.SetFinalizer(ctx, obj, proxyv1alpha1.Finalizer, false)
		}
		v = verdict.Stall(meta.ReasonInUse, "deletion is blocked by: %s", strings.Join(users, ", "))
	case !provisioned(obj):
		return verdict.Verdict{}, r.Client.SetFinalizer(ctx, obj, proxyv1alpha1.Finalizer, true) // That queues it again.
	default:
		v = r.verify(ctx, obj.Name)
	}
	r.events.Record(ctx, obj, v, nil)
	return v, r.Client.UpdateStatus(ctx, obj, func() { setTailnetStatus(obj, v) })
}

// users describes what still needs a Tailnet's credentials.
func (r *TailnetReconciler) users(ctx context.Context, obj *proxyv1alpha1.Tailnet) ([]string, error) {
	owners, err := r.Fleets.OnTailnet(ctx, obj.Name)
	if err != nil {
		return nil, err
	}
	var users []string
	for _, owner := range owners {
		users = append(users, owner.Describe())
	}
	for _, kind := range kinds.OnTailnet() {
		all, err := kube.Items(ctx, r.Client, kind.NewList(), client.UnsafeDisableDeepCopy)
		if err != nil {
			return nil, err
		}
		for _, user := range all {
			if kind.TailnetOf(user) == obj.Name {
				users = append(users, r.Client.Describe(user))
			}
		}
	}
	if controllerutil.ContainsFinalizer(obj, haingressv1alpha1.Finalizer) {
		users = append(users, "the Tailscale Services on it")
	}
	slices.Sort(users)
	return slices.Compact(users), nil
}

func (r *TailnetReconciler) verify(ctx context.Context, name string) verdict.Verdict {
	api, err := r.Fleets.Admin(ctx, name)
	if err == nil {
		err = api.Verify(ctx)
	}
	if err != nil {
		return verdict.Of(err)
	}
	v := verdict.OK(meta.ReasonValid, "the credentials work").Retry(wait.Jitter(verifyInterval, 0.1))
	if _, err := api.Services(ctx); err != nil && verdict.Of(err).State == verdict.Stalled {
		v.Message += ", except for ingress on a ProxyGroup: " + err.Error()
	}
	return v
}

func setTailnetStatus(obj *proxyv1alpha1.Tailnet, v verdict.Verdict) {
	v.Record(&obj.Status.Status, obj.Generation)
	switch v.Reason {
	case meta.ReasonValid:
		v.Reason = proxyv1alpha1.ReasonTailnetValid
	case meta.ReasonCredentialsMissing:
		v.Reason = proxyv1alpha1.ReasonInvalidSecret
	case meta.ReasonTailnetRefused:
		v.Reason = proxyv1alpha1.ReasonInvalidOAuth
	}
	v.SetCondition(&obj.Status.Conditions, proxyv1alpha1.ConditionTailnetReady, obj.Generation)
}
