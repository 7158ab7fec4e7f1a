// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// +kubebuilder:rbac:groups=proxy.tailscale.com,resources=connectors,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=proxy.tailscale.com,resources=connectors/status,verbs=patch

var connectorReady = verdict.Alias{
	Type:    proxyv1alpha1.ConditionConnectorReady,
	Ready:   proxyv1alpha1.ReasonConnectorCreated,
	Pending: proxyv1alpha1.ReasonConnectorCreating,
	Invalid: proxyv1alpha1.ReasonConnectorInvalid,
	Failed:  proxyv1alpha1.ReasonConnectorCreationFailed,
}

// ConnectorReconciler runs the fleet of a Connector.
type ConnectorReconciler struct {
	Client kube.Client
	Fleets *fleet.Engine

	events *kube.Announcer
}

// SetupWithManager registers the controller.
func (r *ConnectorReconciler) SetupWithManager(mgr ctrl.Manager) error {
	r.events = kube.NewAnnouncer(r.Client)
	dependents, err := kube.IndexDependents(mgr, &proxyv1alpha1.ConnectorList{}, "needs", func(connector *proxyv1alpha1.Connector) []kube.Ref {
		return r.Fleets.Needs(connector.Spec.ProxyClass, connector.Spec.Tailnet)
	})
	if err != nil {
		return err
	}
	pass, err := kube.UnlessRival(mgr, &proxyv1alpha1.Connector{}, r.events, r.reconcile)
	if err != nil {
		return err
	}
	b := ctrl.NewControllerManagedBy(mgr).
		Named("connector").
		WithOptions(kube.ControllerOptions()).
		For(&proxyv1alpha1.Connector{})
	return r.Fleets.Watch(r.Fleets.WatchNodes(b, dependents), workload.OwnerConnector, dependents).Complete(pass)
}

func (r *ConnectorReconciler) reconcile(ctx context.Context, req ctrl.Request) error {
	owner := workload.Owner{Type: workload.OwnerConnector, NamespacedName: req.NamespacedName}
	connector, err := kube.Find[proxyv1alpha1.Connector](ctx, r.Client, "", req.Name)
	if err != nil {
		return err
	}
	if connector == nil {
		r.events.Forget(req.NamespacedName)
		return release(ctx, r.Fleets, owner, nil)
	}

	routing, findings := intent.ParseConnector(&connector.Spec)
	hold := findings.Err()
	if !connector.DeletionTimestamp.IsZero() {
		if hold = release(ctx, r.Fleets, owner, connector); hold == nil {
			return r.Client.SetFinalizer(ctx, connector, proxyv1alpha1.Finalizer, false)
		}
	}
	// With no OwnerUID, a Connector that is restored from a backup keeps its devices, and their approved routes.
	out := provision(ctx, r.Client, r.Fleets, connector, fleet.Spec{
		Owner:    owner,
		Role:     workload.Connector(routing.AppConnector),
		Replicas: ptr.Deref(connector.Spec.Replicas, 1),
		Hostname: func(ordinal int32) string { return intent.ConnectorHostname(connector, ordinal) },
		Tags:     intent.Tags(connector.Spec.Tags),
		Class:    connector.Spec.ProxyClass,
		Tailnet:  connector.Spec.Tailnet,
		Routing:  &routing,
	}, hold)
	if kube.IsStale(out.err) {
		return out.err
	}
	v := verdict.Of(out.err)
	r.events.Announce(ctx, connector, v, append(findings.Warnings, out.warnings...))
	return cmp.Or(r.Client.UpdateStatus(ctx, connector, func() {
		connector.Status.FleetStatus = fleetStatus(owner, out.fleet, func(report proxyconfig.Report) string { return report.FQDN })
		setConnectorStatus(connector, v, routing, out.fleet)
	}), out.err)
}

func setConnectorStatus(connector *proxyv1alpha1.Connector, v verdict.Verdict, routing proxyconfig.Routing, seen *fleet.Fleet) {
	status := &connector.Status
	status.Hostname, status.TailnetIPs = "", nil
	if len(status.Devices) > 0 {
		status.Hostname, status.TailnetIPs = status.Devices[0].Hostname, slices.Clone(status.Devices[0].TailnetIPs)
	}
	if seen.Plan != nil && slices.ContainsFunc(seen.Replicas, (*fleet.Replica).Current) {
		status.SubnetRoutes = strings.Join(texts(routing.Routes), ",")
		status.IsExitNode, status.IsAppConnector = routing.ExitNode, routing.AppConnector
	}
	v.Record(&status.Status, connector.Generation)
	connectorReady.Set(&status.Conditions, v, connector.Generation)
}
