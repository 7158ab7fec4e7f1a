// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package dns_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dnsv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/dns/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
	"github.com/tailnet-operator/tailnet-operator/test/testenv"
)

// noCluster takes any request that the manager would send to a ClusterIP.
var noCluster = httptest.NewServer(http.NotFoundHandler())

var env = fixture.NewSuite(testenv.Options{
	IPFamilies:   []corev1.IPFamily{corev1.IPv4Protocol, corev1.IPv6Protocol},
	ManagerFlags: []string{"--cluster-http-proxy=" + noCluster.URL, "--nameserver-image=example.com/operator:v1"},
})

func TestDNSControllers(t *testing.T) {
	t.Cleanup(noCluster.Close)
	RegisterFailHandler(Fail)
	RunSpecs(t, "DNS controllers")
}

func dnsConfig(spec dnsv1alpha1.DNSConfigSpec) *dnsv1alpha1.DNSConfig {
	return &dnsv1alpha1.DNSConfig{ObjectMeta: metav1.ObjectMeta{Name: env.Namespace}, Spec: spec}
}

// running creates a DNSConfig, and makes it Ready.
func running(spec dnsv1alpha1.DNSConfigSpec) (*dnsv1alpha1.DNSConfig, *corev1.Pod) {
	GinkgoHelper()
	config := dnsConfig(spec)
	env.Create(config)
	pod := startNameserver()
	env.AwaitReady(config)
	return config, pod
}

func deployment() *appsv1.Deployment {
	GinkgoHelper()
	deployment := &appsv1.Deployment{ObjectMeta: fixture.InProxyNamespace("nameserver")}
	Eventually(env.Object(deployment)).Should(HaveField("Spec.Template.Labels", ContainElement(env.Namespace)))
	return deployment
}

// nameserverPod returns the Pod that the Deployment's controller, which envtest lacks, would create.
func nameserverPod() *corev1.Pod {
	GinkgoHelper()
	template := deployment().Spec.Template
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.GenerateName = testenv.ProxyNamespace, "nameserver-"
	return pod
}

func startNameserver() *corev1.Pod {
	GinkgoHelper()
	pod := nameserverPod()
	env.Create(pod)
	setCondition(pod, corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue})
	return pod
}

func setCondition(pod *corev1.Pod, condition corev1.PodCondition) {
	GinkgoHelper()
	patch := client.MergeFrom(pod.DeepCopy())
	pod.Status.Conditions = []corev1.PodCondition{condition}
	Expect(env.Client.Status().Patch(context.Background(), pod, patch)).To(Succeed())
}

func recordsConfigMap() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: fixture.InProxyNamespace("dnsrecords")}
}

// published returns the addresses of each name. It does not borrow the product's parser, since the format is public.
func published() (map[string][]string, error) {
	configMap := recordsConfigMap()
	if err := env.Refresh(configMap); err != nil {
		return nil, err
	}
	var file struct{ IP4, IP6 map[string][]string }
	err := json.Unmarshal([]byte(configMap.Data["records.json"]), &file)
	for name, addresses := range file.IP6 {
		file.IP4[name] = slices.Concat(file.IP4[name], addresses)
	}
	return file.IP4, err
}
