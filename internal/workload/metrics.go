// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package workload

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tailnet-operator/tailnet-operator/internal/names"
)

// The labels of a metrics Service. They are those of Tailscale's own operator, because dashboards group by them.
const (
	LabelMetricsTarget = "tailscale.com/metrics-target"

	labelProxyType       = "ts_proxy_type"
	labelProxyParentName = "ts_proxy_parent_name"
	labelProxyParentNS   = "ts_proxy_parent_namespace"
	labelPrometheusJob   = "ts_prom_job"
)

const (
	// annotationMonitor is on a metrics Service that should have a ServiceMonitor. It holds that one's labels, in JSON.
	annotationMonitor = "proxy.tailscale.com/service-monitor"
	metricsPortName   = "metrics"
)

// ServiceMonitorKind is the Prometheus operator's kind, which a cluster may lack.
var ServiceMonitorKind = schema.GroupVersionKind{Group: "monitoring.coreos.com", Version: "v1", Kind: "ServiceMonitor"}

func (f DesiredFleet) wantsMetrics() bool { return f.Class.Metrics != nil && f.Class.Metrics.Enable }

// PublishesMetrics reports whether the fleet's proxies serve metrics on HealthPort.
func (f DesiredFleet) PublishesMetrics() bool {
	return f.wantsMetrics() && !f.Role.capturesPodIP && f.listensOnHealthPort()
}

// serviceName returns the name of one of the fleet's Services. Unlike a StatefulSet's, it cannot start with a digit.
func serviceName(name string) string {
	if len(validation.IsDNS1035Label(name)) == 0 {
		return name
	}
	return names.WithDigest("ts-"+name, name, validation.DNS1035LabelMaxLength)
}

func (f DesiredFleet) metricsService() *corev1.Service {
	proxyType := string(f.Owner.Type)
	switch f.Owner.Type {
	case OwnerService:
		proxyType = "ingress_service"
	case OwnerIngress:
		proxyType = "ingress_resource"
	}
	job := slices.DeleteFunc([]string{"ts", proxyType, f.Owner.Namespace, f.Owner.Name}, func(part string) bool { return part == "" })

	metadata := f.objectMeta(serviceName(f.Name() + "-metrics"))
	maps.Copy(metadata.Labels, map[string]string{
		LabelMetricsTarget:   f.Name(),
		labelProxyType:       proxyType,
		labelProxyParentName: names.LabelValue(f.Owner.Name),
		labelPrometheusJob:   names.LabelValue(strings.Join(job, "_")),
	})
	if f.Owner.Namespace != "" {
		metadata.Labels[labelProxyParentNS] = f.Owner.Namespace
	}
	if monitor := f.Class.Metrics.ServiceMonitor; monitor != nil && monitor.Enable {
		encoded, _ := json.Marshal(monitor.Labels) // A map of strings always encodes.
		metadata.Annotations[annotationMonitor] = string(encoded)
	}
	ports := []corev1.ServicePort{{Name: metricsPortName, Protocol: corev1.ProtocolTCP, Port: HealthPort, TargetPort: intstr.FromInt32(HealthPort)}}
	if f.Role.router != nil {
		ports = append(ports, corev1.ServicePort{Name: RouterContainer, Protocol: corev1.ProtocolTCP, Port: RouterPort, TargetPort: intstr.FromInt32(RouterPort)})
	}
	return &corev1.Service{ObjectMeta: metadata, Spec: corev1.ServiceSpec{Selector: f.Owner.Labels(), Ports: ports}}
}

// serviceMonitor is as much of the kind as we write.
type serviceMonitor struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              serviceMonitorSpec `json:"spec"`
}

type serviceMonitorSpec struct {
	Selector     metav1.LabelSelector `json:"selector"`
	Endpoints    []scrapeEndpoint     `json:"endpoints"`
	JobLabel     string               `json:"jobLabel"`
	TargetLabels []string             `json:"targetLabels"`
}

type scrapeEndpoint struct {
	Port string `json:"port"`
}

// ServiceMonitor returns the ServiceMonitor of a metrics Service, which owns it, or nil if it should have none.
func ServiceMonitor(metrics *corev1.Service) (*unstructured.Unstructured, error) {
	owner, generated := OwnerOf(metrics)
	encoded, wanted := metrics.Annotations[annotationMonitor]
	if !generated || !wanted {
		return nil, nil
	}
	var extraLabels map[string]string
	if err := json.Unmarshal([]byte(encoded), &extraLabels); err != nil {
		return nil, err
	}

	metadata := owner.ObjectMeta(metrics.Namespace, metrics.Name)
	metadata.Labels = metrics.Labels
	metadata.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Service", Name: metrics.Name, UID: metrics.UID}}
	addMetadata(&metadata, extraLabels, nil)
	var endpoints []scrapeEndpoint
	for _, port := range metrics.Spec.Ports {
		endpoints = append(endpoints, scrapeEndpoint{Port: port.Name})
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&serviceMonitor{ObjectMeta: metadata, Spec: serviceMonitorSpec{
		Selector:     metav1.LabelSelector{MatchLabels: map[string]string{LabelMetricsTarget: metrics.Labels[LabelMetricsTarget]}},
		Endpoints:    endpoints,
		JobLabel:     labelPrometheusJob,
		TargetLabels: []string{labelProxyType, labelProxyParentName, labelProxyParentNS},
	}})
	monitor := &unstructured.Unstructured{Object: fields}
	monitor.SetGroupVersionKind(ServiceMonitorKind)
	return monitor, err
}
