// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// The manager runs the operator's controllers and webhooks.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime/debug"

	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
	dnsv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/dns/v1alpha1"
	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/controller/backends"
	compatcontroller "github.com/tailnet-operator/tailnet-operator/internal/controller/compat"
	dnscontroller "github.com/tailnet-operator/tailnet-operator/internal/controller/dns"
	draincontroller "github.com/tailnet-operator/tailnet-operator/internal/controller/drain"
	gatewaycontroller "github.com/tailnet-operator/tailnet-operator/internal/controller/gateway"
	haingresscontroller "github.com/tailnet-operator/tailnet-operator/internal/controller/ha-ingress"
	monitoringcontroller "github.com/tailnet-operator/tailnet-operator/internal/controller/monitoring"
	proxycontroller "github.com/tailnet-operator/tailnet-operator/internal/controller/proxy"
	"github.com/tailnet-operator/tailnet-operator/internal/controller/sweep"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet/containerboot"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet/k8sproxy"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet/tsrecorder"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
	"github.com/tailnet-operator/tailnet-operator/internal/tailnet"
	"github.com/tailnet-operator/tailnet-operator/internal/tenancy"
	"github.com/tailnet-operator/tailnet-operator/internal/uninstallrequest"
	"github.com/tailnet-operator/tailnet-operator/internal/version"
	"github.com/tailnet-operator/tailnet-operator/internal/webhook"
	webhookcorev1 "github.com/tailnet-operator/tailnet-operator/internal/webhook/core/v1"
	webhookdnsv1alpha1 "github.com/tailnet-operator/tailnet-operator/internal/webhook/dns/v1alpha1"
	webhookhaingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/internal/webhook/ha-ingress/v1alpha1"
	webhooknetworkingv1 "github.com/tailnet-operator/tailnet-operator/internal/webhook/networking/v1"
	webhookproxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/internal/webhook/proxy/v1alpha1"
)

// gcPercent is below Go's default, because a manager holds its memory all the time and needs CPU only in bursts.
const gcPercent = 50

var scheme = runtime.NewScheme()

func init() {
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(proxyv1alpha1.AddToScheme(scheme))
	utilruntime.Must(compatv1alpha1.AddToScheme(scheme))
	utilruntime.Must(haingressv1alpha1.AddToScheme(scheme))
	utilruntime.Must(dnsv1alpha1.AddToScheme(scheme))
	utilruntime.Must(gatewayv1.Install(scheme))
	// +kubebuilder:scaffold:scheme
}

func main() {
	s, err := parseSettings(flag.CommandLine, os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	ctrl.SetLogger(zap.New(zap.UseFlagOptions(&s.log)))
	klog.SetLogger(ctrl.Log)
	ctrl.Log.Info("Starting", "version", version.String())
	if err := run(ctrl.SetupSignalHandler(), s); err != nil {
		ctrl.Log.Error(err, "The manager failed")
		os.Exit(1)
	}
}

func run(ctx context.Context, s *settings) error {
	mgr, err := newManager(ctx, s)
	if err != nil {
		return err
	}
	if err := s.discover(ctx, mgr.GetAPIReader()); err != nil {
		return err
	}
	services, err := setupControllers(mgr, s)
	if err != nil {
		return fmt.Errorf("set up controllers: %w", err)
	}
	if s.serving.servesWebhooks() {
		if err := setupWebhooks(mgr, s, services); err != nil {
			return fmt.Errorf("set up webhooks: %w", err)
		}
	}
	// +kubebuilder:scaffold:builder
	return mgr.Start(ctx)
}

// setupControllers also returns the Service controller, which the webhook of Service consults.
func setupControllers(mgr ctrl.Manager, s *settings) (*proxycontroller.ServiceReconciler, error) {
	c := owned.NewClient(mgr)
	tailnets, err := tailnet.NewRegistry(s.tailnet, c)
	if err != nil {
		return nil, err
	}
	uninstall := uninstallrequest.Watcher{Reader: c, Namespace: s.namespace, Installation: s.installation}
	fleets, err := fleet.NewEngine(mgr, s.fleet, tailnets, uninstall, containerboot.Proxy{}, k8sproxy.Proxy{}, tsrecorder.Recorder{})
	if err != nil {
		return nil, err
	}
	serviceMonitors, err := monitoringcontroller.FollowServiceMonitors(mgr, s.fleet.Namespace)
	if err != nil {
		return nil, err
	}
	singles := proxycontroller.Singles{Client: c, Fleets: fleets, Intent: s.intent, ClusterDomain: s.clusterDomain, Uninstall: uninstall}
	egress := &proxycontroller.EgressGroups{
		Client: c, Fleets: fleets, Intent: s.intent, Handover: s.egressHandover, Self: s.serving.probeEndpoint(), Cluster: s.clusterClient(),
		Surroundings: s.surroundings(),
	}
	records := &dnscontroller.RecordsWriter{
		Client: c, Children: fleets.Index, Namespace: s.fleet.Namespace, Intent: s.intent, ClusterDomain: s.clusterDomain,
	}
	ingress := &haingresscontroller.Controllers{
		Client: c, Fleets: fleets, Tailnets: tailnets, Intent: s.intent, ClusterDomain: s.clusterDomain,
		CertificateRetention: s.certificateRetention, SweepInterval: s.sweepInterval, Uninstall: uninstall,
	}
	services := &proxycontroller.ServiceReconciler{Singles: singles, Egress: egress}
	return services, errors.Join(
		egress.SetupWithManager(mgr),
		(&proxycontroller.ProxyClassReconciler{
			Client: c, DefaultImage: s.fleet.Image, AllowedRegistries: s.fleet.AllowedRegistries, ServiceMonitors: serviceMonitors,
		}).SetupWithManager(mgr),
		services.SetupWithManager(mgr),
		(&proxycontroller.IngressReconciler{Singles: singles}).SetupWithManager(mgr),
		(&proxycontroller.IngressClassReconciler{Client: c, Intent: s.intent}).SetupWithManager(mgr),
		(&proxycontroller.ProxyGroupReconciler{Client: c, Fleets: fleets, Intent: s.intent, RouterImage: s.nameserverImage, Endpoints: ingress}).SetupWithManager(mgr),
		(&proxycontroller.RecorderReconciler{Client: c, Fleets: fleets}).SetupWithManager(mgr),
		(&proxycontroller.PeerRelayReconciler{Client: c, Fleets: fleets}).SetupWithManager(mgr),
		(&proxycontroller.ConnectorReconciler{Client: c, Fleets: fleets}).SetupWithManager(mgr),
		(&proxycontroller.TailnetReconciler{Client: c, Fleets: fleets, Tailnets: tailnets}).SetupWithManager(mgr),
		(&monitoringcontroller.ServiceMonitorReconciler{Client: c, Namespace: s.fleet.Namespace, ServiceMonitors: serviceMonitors}).SetupWithManager(mgr),
		(&proxycontroller.ProxyGroupPolicyReconciler{
			Client: c, Settings: tenancy.Settings{Options: s.intent, DefaultTags: s.fleet.DefaultTags, DefaultClass: s.fleet.DefaultClass},
		}).SetupWithManager(mgr),
		ingress.SetupWithManager(mgr),
		(&gatewaycontroller.Controllers{Client: c, Fleets: fleets, Intent: s.intent, Uninstall: uninstall}).SetupWithManager(mgr),
		(&dnscontroller.DNSConfigReconciler{
			Client: c, Children: fleets.Index, Namespace: s.fleet.Namespace, OrphanGrace: s.fleet.OrphanGrace,
			ClusterDomain: s.clusterDomain, OperatorImage: s.nameserverImage, Platform: s.fleet.Platform, Uninstall: uninstall, Records: records,
		}).SetupWithManager(mgr),
		records.SetupWithManager(mgr),
		backends.SetupWithManager(mgr, c, s.intent),
		(&sweep.Sweeper{
			Client: c, Fleets: fleets, Tailnets: tailnets, Egress: egress, Intent: s.intent, Uninstall: uninstall,
			Interval: s.sweepInterval, ReclaimAfter: s.reclaimAfter,
		}).SetupWithManager(mgr),
		(&sweep.HostnameRecorder{Fleets: fleets}).SetupWithManager(mgr),
		(&draincontroller.Reconciler{Client: c, Uninstall: uninstall, Ledger: fleets.Ledger, ProxyNamespace: s.fleet.Namespace}).SetupWithManager(mgr),
		compatcontroller.SetupWithManager(mgr, s.fleet.OrphanGrace),
	)
}

func setupWebhooks(mgr ctrl.Manager, s *settings, egress webhookcorev1.EgressChecker) error {
	return errors.Join(
		webhookproxyv1alpha1.SetupProxyClassWebhookWithManager(mgr, s.fleet.Image, s.fleet.AllowedRegistries),
		webhookproxyv1alpha1.SetupProxyGroupWebhookWithManager(mgr, s.fleet.DefaultClass, s.intent),
		webhookproxyv1alpha1.SetupRecorderWebhookWithManager(mgr, s.fleet.AllowedRegistries),
		webhookproxyv1alpha1.SetupPeerRelayWebhookWithManager(mgr),
		webhookproxyv1alpha1.SetupConnectorWebhookWithManager(mgr),
		webhookproxyv1alpha1.SetupTailnetWebhookWithManager(mgr),
		webhookhaingressv1alpha1.SetupTailscaleServiceWebhookWithManager(mgr),
		webhookhaingressv1alpha1.SetupAccessPolicyWebhookWithManager(mgr, s.intent),
		webhookdnsv1alpha1.SetupDNSConfigWebhookWithManager(mgr, s.clusterDomain),
		webhookcorev1.SetupServiceWebhookWithManager(mgr, s.intent, webhook.ProxyDefaults{Class: s.fleet.DefaultClass, Networking: s.fleet.Networking}, egress),
		webhooknetworkingv1.SetupIngressWebhookWithManager(mgr, s.intent),
		webhooknetworkingv1.SetupIngressClassWebhookWithManager(mgr, s.intent),
	)
}
