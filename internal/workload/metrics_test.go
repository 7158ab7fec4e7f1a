// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package workload_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/internal/workload"
	"github.com/tailnet-operator/tailnet-operator/test/golden"
)

func metricsOf(g Gomega, fleet workload.DesiredFleet) *corev1.Service {
	var svc client.Object
	g.Expect(fleet.Objects()).To(ContainElement(HaveField("GetLabels()", HaveKey(workload.LabelMetricsTarget)), &svc))
	return svc.(*corev1.Service)
}

func TestMetricsObjects(t *testing.T) {
	g := NewWithT(t)
	svc := metricsOf(g, newFleet(exposed, parseClass(g, "metrics: {enable: true, serviceMonitor: {enable: true, labels: {release: prom, ts_prom_job: mine}}}")))
	svc.UID = "service-uid"
	pristine := svc.DeepCopy()
	monitor, err := workload.ServiceMonitor(svc)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(svc).To(Equal(pristine))
	golden.Check[client.Object](t, "metrics", svc, monitor)

	g.Expect(workload.ServiceMonitor(metricsOf(g, newFleet(exposed, parseClass(g, "metrics: {enable: true}"))))).To(BeNil())
}

func TestServicesOfALongNameAreValidAndDistinct(t *testing.T) {
	g := NewWithT(t)
	names := map[string]bool{}
	for _, name := range []string{"7.up", strings.Repeat("a.", 120) + "x", strings.Repeat("a.", 120) + "y"} {
		fleet := connectorFleet(name, parseClass(g, "metrics: {enable: true}"))
		for _, svc := range []*corev1.Service{metricsOf(g, fleet), fleet.NodePortService(0, 30000), fleet.NodePortService(255, 30001)} {
			g.Expect(validation.IsDNS1035Label(svc.Name)).To(BeEmpty(), svc.Name)
			for _, value := range slices.Concat(slices.Collect(maps.Values(svc.Labels)), slices.Collect(maps.Values(svc.Spec.Selector))) {
				g.Expect(validation.IsValidLabelValue(value)).To(BeEmpty(), value)
			}
			names[svc.Name] = true
		}
	}
	g.Expect(names).To(HaveLen(9))
}

func TestDebugEndpointsFollowMetricsUnlessTheClassSaysOtherwise(t *testing.T) {
	g := NewWithT(t)
	ports := func(class string) []corev1.ContainerPort {
		return podOf(g, newFleet(exposed, parseClass(g, class))).Containers[0].Ports
	}
	g.Expect(ports("metrics: {enable: true}")).To(ConsistOf(HaveField("Name", "metrics"), HaveField("Name", "debug")))
	g.Expect(ports("metrics: {enable: true}, statefulSet: {pod: {tailscaleContainer: {debug: {enable: false}}}}")).To(ConsistOf(HaveField("Name", "metrics")))
}

func TestASingleEgressProxyWarnsThatItHasNoMetricsOrStaticEndpoints(t *testing.T) {
	g := NewWithT(t)
	fleet := newFleet(workload.EgressFQDN("db.example.ts.net"), parseClass(g, "metrics: {enable: true}, staticEndpoints: {nodePort: {ports: [{port: 30000}]}}"))
	g.Expect(fleet.Objects()).NotTo(ContainElement(HaveField("GetLabels()", HaveKey(workload.LabelMetricsTarget))))
	g.Expect(fleet.Warnings().Messages()).To(ConsistOf(ContainSubstring("no metrics"), ContainSubstring("staticEndpoints apply only")))
}
