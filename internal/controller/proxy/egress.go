// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// +kubebuilder:rbac:groups=discovery.k8s.io,resources=endpointslices,verbs=list;watch
// +kubebuilder:rbac:groups=discovery.k8s.io,namespace=tailscale,resources=endpointslices,verbs=get;create;patch;delete

const egressSliceIndex = "egress"

// EgressGroups carries egress Services on ProxyGroups. The Service controller makes a ClusterIP Service for each. One
// writer for each group fills in its table and the EndpointSlices that lead to it, and posts how each Service stands.
type EgressGroups struct {
	Client owned.Client
	Fleets *fleet.Engine
	Intent intent.Options
	// Handover is how long the old path stays after a Service moves between a single proxy and a group.
	Handover time.Duration
	// Self is where the operator's own Pod answers /healthz. It is zero outside a cluster.
	Self netip.AddrPort
	// Cluster makes requests to cluster Services.
	Cluster *http.Client

	routes         reconciler.ResultStore[route]
	serviceTrigger reconciler.Trigger
	// absences are posted by the Sweeper, for each tailnet.
	absences     reconciler.ResultStore[absence]
	groupTrigger reconciler.Trigger
}

// route is what a group's writer posts about a Service.
type route struct {
	// request is what the rest is about.
	request proxyconfig.EgressRequest
	verdict verdict.Verdict
	// configured is set once the group's table has the request.
	configured bool
	// endpoints counts the replicas that take its traffic, of the wanted.
	endpoints, wanted int32
}

// SetupWithManager registers the writer, and the controller of the Pods' readiness gate.
func (g *EgressGroups) SetupWithManager(mgr ctrl.Manager) error {
	err := kube.Index(mgr, &discoveryv1.EndpointSlice{}, egressSliceIndex, func(obj *discoveryv1.EndpointSlice) []string {
		owner, generated := workload.OwnerOf(obj)
		if !generated || obj.GetNamespace() != g.Fleets.Namespace {
			return nil
		}
		return []string{slicesFor(owner), slicesTo(obj.GetAnnotations()[workload.AnnotationGroup])}
	})
	if err != nil {
		return err
	}
	return errors.Join((&egressWriter{EgressGroups: g}).setup(mgr), egressGate{g}.setup(mgr))
}

func slicesFor(owner workload.Owner) string { return "for/" + owner.String() }
func slicesTo(group string) string          { return "to/" + group }

// slices returns our EndpointSlices under a key of the index. They must not be changed.
func (g *EgressGroups) slices(ctx context.Context, key string) ([]discoveryv1.EndpointSlice, error) {
	var list discoveryv1.EndpointSliceList
	if err := g.Client.List(ctx, &list, client.MatchingFields{egressSliceIndex: key}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("list EndpointSlices: %w", err)
	}
	return list.Items, nil
}

// groupsOf returns the groups that have slices for an owner's Service.
func (g *EgressGroups) groupsOf(ctx context.Context, owner workload.Owner) []string {
	all, _ := g.slices(ctx, slicesFor(owner)) // A cached list by index does not fail.
	groups := make([]string, len(all))
	for i := range all {
		groups[i] = all[i].Annotations[workload.AnnotationGroup]
	}
	return groups
}

// enqueue queues a Service, and the groups that it is on other than except.
func (g *EgressGroups) enqueue(ctx context.Context, key types.NamespacedName, except string) {
	g.serviceTrigger.Enqueue(key)
	for _, group := range g.groupsOf(ctx, workload.Owner{Type: workload.OwnerService, NamespacedName: key}) {
		if group != except {
			g.groupTrigger.Enqueue(types.NamespacedName{Name: group})
		}
	}
}

// carried reports whether a group takes the traffic of an owner's Service.
func (g *EgressGroups) carried(ctx context.Context, owner workload.Owner) (bool, error) {
	all, err := g.slices(ctx, slicesFor(owner))
	return slices.ContainsFunc(all, func(slice discoveryv1.EndpointSlice) bool { return len(slice.Endpoints) > 0 }), err
}

func serviceOwner(svc *corev1.Service) workload.Owner {
	return workload.Owner{Type: workload.OwnerService, NamespacedName: client.ObjectKeyFromObject(svc)}
}

func egressRequest(clusterIPService *corev1.Service, want intent.Service) proxyconfig.EgressRequest {
	request := proxyconfig.EgressRequest{Key: workload.TableKey(clusterIPService), Ports: want.Ports}
	if request.Target.FQDN = want.Destination.Name; want.Destination.IP.IsValid() {
		request.Target.IP = want.Destination.IP.String()
	}
	return request
}

// unrouted is the verdict on egress to a target that a proxy has no route to.
func unrouted(target string) verdict.Verdict {
	return verdict.Stall(meta.ReasonTargetUnresolved,
		"%s is no tailnet device, and the proxy accepts no subnet routes; set spec.tailscale.acceptRoutes in its ProxyClass", target)
}
