// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package workload_test

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

func ingressContainer(pod proxyv1alpha1.Pod) corev1.Container {
	objects := newFleet(workload.Ingress(false), proxyv1alpha1.ProxyClassSpec{StatefulSet: &proxyv1alpha1.StatefulSet{Pod: &pod}}).Objects()
	return objects[len(objects)-1].(*appsv1.StatefulSet).Spec.Template.Spec.Containers[0]
}

func TestNoProbeIsAimedAtAHealthCheckThatIsNotThere(t *testing.T) {
	for _, class := range []proxyv1alpha1.Container{
		{Image: "tailscale/tailscale:v1.76.6"},
		{Env: []proxyv1alpha1.EnvVar{{Name: "TS_LOCAL_ADDR_PORT", Value: ":9999"}}},
		{Env: []proxyv1alpha1.EnvVar{{Name: "TS_ENABLE_HEALTH_CHECK", Value: "false"}}},
	} {
		NewWithT(t).Expect(ingressContainer(proxyv1alpha1.Pod{TailscaleContainer: &class})).To(
			And(HaveField("StartupProbe", BeNil()), HaveField("ReadinessProbe", BeNil())), "%v", class)
	}
}

func TestTheContainerGivesWayToThePodsUserAndSeccompProfile(t *testing.T) {
	container := ingressContainer(proxyv1alpha1.Pod{SecurityContext: &corev1.PodSecurityContext{
		RunAsUser: new(int64(0)), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeUnconfined},
	}})
	NewWithT(t).Expect(container.SecurityContext).To(And(
		HaveField("RunAsUser", BeNil()), HaveField("RunAsNonRoot", BeNil()), HaveField("SeccompProfile", BeNil())))
}
