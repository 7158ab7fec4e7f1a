// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,resourceNames=servicemonitors.monitoring.coreos.com,verbs=list;watch
// +kubebuilder:rbac:groups=monitoring.coreos.com,namespace=tailscale,resources=servicemonitors,verbs=get;list;watch;create;patch;delete

// ServiceMonitorCRD returns the metadata of the CRD that ServiceMonitors need, with only its kind and name set.
func ServiceMonitorCRD() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"},
		ObjectMeta: metav1.ObjectMeta{Name: serviceMonitors.GroupResource().String()},
	}
}

var serviceMonitors = workload.ServiceMonitorKind.GroupVersion().WithResource("servicemonitors")

func hasServiceMonitors(ctx context.Context, c client.Reader) (bool, error) {
	crd := ServiceMonitorCRD()
	err := c.Get(ctx, client.ObjectKeyFromObject(crd), crd)
	return err == nil && crd.DeletionTimestamp.IsZero(), client.IgnoreNotFound(err)
}

// ServiceMonitorReconciler gives a metrics Service the ServiceMonitor that it asks for. It is a controller of its own
// so that nothing about an optional kind can hold up a proxy. The Service owns the result, and takes it along.
type ServiceMonitorReconciler struct {
	Client    owned.Client
	Namespace string

	events   *reconciler.EventRecorder
	metadata metadata.Interface
	trigger  reconciler.Trigger
	// The manager's cache cannot watch a kind that comes and goes. stopWatch is nil while ours is not running.
	mu        sync.Mutex
	stopWatch context.CancelFunc
}

// SetupWithManager registers the controller.
func (r *ServiceMonitorReconciler) SetupWithManager(mgr ctrl.Manager) (err error) {
	r.events = reconciler.NewEventRecorder(r.Client)
	if r.metadata, err = metadata.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient()); err != nil {
		return err
	}
	isMetrics := func(svc *corev1.Service) bool {
		return svc.Namespace == r.Namespace && svc.Labels[workload.LabelMetricsTarget] != ""
	}
	all := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, crd client.Object) []ctrl.Request {
		services, _ := kube.Items(ctx, r.Client, &corev1.ServiceList{}, // A cached list does not fail.
			client.InNamespace(r.Namespace), client.HasLabels{workload.LabelMetricsTarget}, client.UnsafeDisableDeepCopy)
		// The first request names no Service. It is there so that the watch ends with the CRD in any case.
		requests := []ctrl.Request{{NamespacedName: client.ObjectKeyFromObject(crd)}}
		for _, svc := range services {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(svc)})
		}
		return requests
	})
	return ctrl.NewControllerManagedBy(mgr).
		Named("servicemonitor").
		WithOptions(reconciler.Options()).
		For(&corev1.Service{}, builder.WithPredicates(kube.Concerning(isMetrics))).
		WatchesMetadata(ServiceMonitorCRD(), all).
		WatchesRawSource(&r.trigger).
		Complete(reconciler.New(reconciler.WithoutVerdict(r.reconcile)))
}

func (r *ServiceMonitorReconciler) reconcile(ctx context.Context, req ctrl.Request) error {
	installed, err := hasServiceMonitors(ctx, r.Client)
	if err == nil {
		err = r.watch(ctx, installed)
	}
	if err != nil || !installed {
		return err
	}
	svc, err := kube.Find[corev1.Service](ctx, r.Client, req.Namespace, req.Name)
	if svc == nil {
		r.events.Forget(req.NamespacedName)
		return err
	}

	monitor, err := workload.ServiceMonitor(svc)
	if err != nil {
		return err
	}
	if monitor == nil {
		return r.remove(ctx, svc)
	}
	if err = r.Client.Converge(ctx, monitor); err != nil && verdict.Of(err).State == verdict.Stalled {
		r.events.Record(ctx, svc, verdict.Of(err), nil)
	}
	return err
}

func (r *ServiceMonitorReconciler) remove(ctx context.Context, svc *corev1.Service) error {
	monitor := &unstructured.Unstructured{}
	monitor.SetGroupVersionKind(workload.ServiceMonitorKind)
	monitor.SetNamespace(svc.Namespace)
	monitor.SetName(svc.Name)
	monitor.SetLabels(svc.Labels)
	monitor.SetAnnotations(svc.Annotations)
	return r.Client.RemoveGenerated(ctx, monitor)
}

// watch starts or stops the watch by which a ServiceMonitor that is edited or deleted gets restored.
func (r *ServiceMonitorReconciler) watch(ctx context.Context, installed bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !installed && r.stopWatch != nil {
		r.stopWatch()
		r.stopWatch = nil
	}
	if !installed || r.stopWatch != nil {
		return nil
	}
	informer := metadatainformer.NewFilteredMetadataInformer(r.metadata, serviceMonitors, r.Namespace, 0, nil, func(options *metav1.ListOptions) {
		options.LabelSelector = workload.LabelManagedBy + "=" + workload.ManagedBy
	}).Informer()
	enqueue := func(obj any) {
		if name, err := toolscache.DeletionHandlingObjectToName(obj); err == nil {
			r.trigger.Enqueue(name.AsNamespacedName())
		}
	}
	_, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, obj any) { enqueue(obj) }, DeleteFunc: enqueue})
	if err != nil {
		return fmt.Errorf("watch ServiceMonitors: %w", err)
	}
	ctx, r.stopWatch = context.WithCancel(context.WithoutCancel(ctx))
	go informer.RunWithContext(ctx)
	return nil
}
