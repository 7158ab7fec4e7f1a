// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package dns

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	dnsv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/dns/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// recordedIP returns the address that cluster DNS may know the nameserver by, or "" if it never had one.
func recordedIP(config *dnsv1alpha1.DNSConfig) string {
	if ip, err := netip.ParseAddr(config.Annotations[dnsv1alpha1.AnnotationNameserverIP]); err == nil {
		return ip.String()
	}
	return ptr.Deref(config.Status.Nameserver, dnsv1alpha1.NameserverStatus{}).IP
}

// wantedIP returns the address that the nameserver should have, or the zero address if any will do.
func wantedIP(config *dnsv1alpha1.DNSConfig) netip.Addr {
	recorded, _ := netip.ParseAddr(recordedIP(config))
	return cmp.Or(recorded, intent.NameserverIP(&config.Spec))
}

// findService returns the nameserver's Service, whichever DNSConfig it was made for, or nil.
func findService(ctx context.Context, from client.Reader, namespace string) (*corev1.Service, error) {
	svc, err := kube.Find[corev1.Service](ctx, from, namespace, workload.NameserverName)
	if svc == nil {
		return nil, err
	}
	if owner, ours := workload.OwnerOf(svc); !ours || owner.Type != workload.OwnerNameserver {
		return nil, nil
	}
	return svc, nil
}

// provideService applies the nameserver's Service at the address that it had before, if that can be allocated, and
// records its address on config.
func (r *DNSConfigReconciler) provideService(
	ctx context.Context, config *dnsv1alpha1.DNSConfig, server workload.Nameserver, warnings *verdict.Warnings,
) (*corev1.Service, error) {
	wanted, pinned := wantedIP(config), intent.NameserverIP(&config.Spec)
	current, err := r.claimService(ctx, config, server)
	if err != nil {
		return nil, err
	}
	server.ClusterIP = cmp.Or(wanted, current)
	svc := server.Service()
	err = r.Client.Converge(ctx, svc)
	if apierrors.IsInvalid(err) && wanted.IsValid() && wanted != pinned {
		obstacle := r.obstacleTo(ctx, server)
		if obstacle == "" {
			return nil, err
		}
		server.ClusterIP = cmp.Or(pinned, current)
		svc = server.Service()
		err = r.Client.Converge(ctx, svc)
		if err == nil {
			warnings.Add(dnsv1alpha1.ReasonNameserverIPChanged,
				"the nameserver cannot have its address %s back, because %s; it now has %s, so update any DNS config that you pointed at it by hand",
				wanted, obstacle, svc.Spec.ClusterIP)
		}
	}
	if err != nil {
		return nil, err
	}
	// Edit may load a newer spec than this pass has applied, so it gets a copy.
	stored := config.DeepCopy()
	return svc, r.Client.Edit(ctx, stored, func() {
		metav1.SetMetaDataAnnotation(&stored.ObjectMeta, dnsv1alpha1.AnnotationNameserverIP, svc.Spec.ClusterIP)
	})
}

// claimService takes over the Service that was kept or restored, and returns its address, which is zero if there is no
// Service. If config wants another address it deletes the Service, because a ClusterIP cannot be changed.
func (r *DNSConfigReconciler) claimService(ctx context.Context, config *dnsv1alpha1.DNSConfig, server workload.Nameserver) (netip.Addr, error) {
	wanted := wantedIP(config)
	svc, err := findService(ctx, r.Client, server.Namespace)
	if err == nil && (svc == nil || svc.Spec.ClusterIP != wanted.String()) {
		svc, err = r.confirmService(ctx, config, server)
	}
	if svc == nil {
		return netip.Addr{}, err
	}

	current, _ := netip.ParseAddr(svc.Spec.ClusterIP)
	if !wanted.IsValid() || wanted == current {
		return current, r.Client.Change(ctx, svc, func() {
			maps.Copy(svc.Labels, server.Owner.Labels())
			svc.Annotations[workload.AnnotationParentName] = server.Owner.Name
			delete(svc.Annotations, meta.AnnotationOrphanedSince)
		})
	}
	log.FromContext(ctx).Info("Replacing the nameserver's Service, which has another address than its DNSConfig", "has", current, "wanted", wanted)
	if err := r.Client.Remove(ctx, svc); err != nil || len(svc.Finalizers) == 0 {
		return current, err
	}
	return current, verdict.Wait(meta.ReasonWithdrawing, "deletion of %s is blocked by: %v", r.Client.Describe(svc), svc.Finalizers)
}

// confirmService reads the Service from the API server. It fails if the cached config has an outdated address, which
// would make the operator replace a Service that it has just created.
func (r *DNSConfigReconciler) confirmService(ctx context.Context, config *dnsv1alpha1.DNSConfig, server workload.Nameserver) (*corev1.Service, error) {
	live, err := kube.Find[dnsv1alpha1.DNSConfig](ctx, r.Client.Live, "", config.Name)
	if err != nil {
		return nil, err
	}
	if live == nil || wantedIP(live) != wantedIP(config) {
		resource := dnsv1alpha1.GroupVersion.WithResource("dnsconfigs").GroupResource()
		return nil, apierrors.NewConflict(resource, config.Name, fmt.Errorf("%s is no longer the address that it wants", wantedIP(config)))
	}
	return findService(ctx, r.Client.Live, server.Namespace)
}

// obstacleTo says why the server's address was refused. It returns "" if the refusal may be temporary: the API server frees the
// address of a deleted Service a moment after it reports the deletion.
func (r *DNSConfigReconciler) obstacleTo(ctx context.Context, server workload.Nameserver) string {
	var services corev1.ServiceList
	_ = r.Client.List(ctx, &services, client.UnsafeDisableDeepCopy) // A cached list does not fail.
	for i := range services.Items {
		other := &services.Items[i]
		own := other.Namespace == server.Namespace && other.Name == workload.NameserverName
		if !own && slices.Contains(other.Spec.ClusterIPs, server.ClusterIP.String()) {
			return r.Client.Describe(other) + " has it"
		}
	}
	// A dry run checks the range, but not whether the address is free.
	if apierrors.IsInvalid(r.Client.Create(ctx, server.Service(), client.DryRunAll)) {
		return "it is outside this cluster's Service range"
	}
	return ""
}

// keepService keeps the Service, and so the address, of a DNSConfig that vanished without its finalizer running,
// until the grace period ends.
func (r *DNSConfigReconciler) keepService(ctx context.Context, server workload.Nameserver) (verdict.Verdict, error) {
	svc, err := findService(ctx, r.Client, server.Namespace)
	if svc == nil || !server.Owner.Owns(svc) {
		return verdict.Verdict{}, err
	}
	if r.Uninstall.Requested(ctx) {
		return verdict.Verdict{}, r.Client.Remove(ctx, svc)
	}
	since, err := time.Parse(time.RFC3339, svc.Annotations[meta.AnnotationOrphanedSince])
	if err != nil {
		since = time.Now()
		err := r.Client.Change(ctx, svc, func() { svc.Annotations[meta.AnnotationOrphanedSince] = since.UTC().Format(time.RFC3339) })
		if err != nil {
			return verdict.Verdict{}, client.IgnoreNotFound(err)
		}
		log.FromContext(ctx).Info("Keeping the nameserver's Service for a DNSConfig that is absent", "grace", r.OrphanGrace.String())
	}
	// A Service that was restored with the annotation gets the whole grace period again.
	if svc.CreationTimestamp.After(since) {
		since = svc.CreationTimestamp.Time
	}
	if left := time.Until(since.Add(r.OrphanGrace)); left > 0 {
		return verdict.Wait(meta.ReasonWithdrawing, "waiting for the DNSConfig to return").Retry(left), nil
	}
	log.FromContext(ctx).Info("Deleting the nameserver's Service, whose DNSConfig has not returned", "address", svc.Spec.ClusterIP, "absentSince", since)
	// Another DNSConfig may have taken it over since it was cached.
	return verdict.Verdict{}, client.IgnoreNotFound(r.Client.Delete(ctx, svc, client.Preconditions{ResourceVersion: &svc.ResourceVersion}))
}

// serviceOwner returns the DNSConfig that the nameserver's Service was made for, which need not exist.
func (r *DNSConfigReconciler) serviceOwner(ctx context.Context, _ client.Object) []ctrl.Request {
	svc, _ := findService(ctx, r.Client, r.Namespace) // A cached read does not fail.
	if svc == nil {
		return nil
	}
	owner, _ := workload.OwnerOf(svc)
	return []ctrl.Request{{NamespacedName: owner.NamespacedName}}
}
