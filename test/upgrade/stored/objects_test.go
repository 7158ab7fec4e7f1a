// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package stored

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/test/e2e/samples"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
	"github.com/tailnet-operator/tailnet-operator/test/testenv"
)

// manifests is a user's YAML, and the namespace that it goes in.
type manifests struct{ namespace, yaml string }

// releaseManifests returns the release's samples, and more objects on a second tailnet. They need two namespaces,
// because the samples' ProxyGroupPolicy allows no other group.
func releaseManifests(second fixture.Tailnet) []manifests {
	GinkgoHelper()
	fill := strings.NewReplacer("$LOGIN_URL", second.Object.Spec.LoginURL, "$CREDENTIALS", second.Object.Spec.Credentials.SecretName)
	return []manifests{
		{env.Namespace, must(kubectl("", "kustomize", filepath.Join(releaseTree, samples.Directory)))},
		{metav1.NamespaceDefault, fill.Replace(string(must(os.ReadFile("testdata/beyond-samples.yaml"))))},
	}
}

// kubectl runs a command on the objects.
func (m manifests) kubectl(args ...string) (string, error) {
	return kubectl(m.yaml, append(args, "--namespace", m.namespace, "-f", "-")...)
}

func (m manifests) awaitReady(ctx context.Context) {
	GinkgoHelper()
	for _, sample := range must(samples.Parse(m.yaml, m.namespace)) {
		Eventually(sample.Ready).WithArguments(ctx, env.Client).Should(Succeed(), "%s", sample)
	}
}

// simulateEndpoints gives each Service that selects Pods a ready endpoint. A ProxyGroup does not advertise a Service
// that has none.
func (m manifests) simulateEndpoints(ctx context.Context) {
	GinkgoHelper()
	var services corev1.ServiceList
	Expect(env.Client.List(ctx, &services, client.InNamespace(m.namespace))).To(Succeed())
	for _, svc := range services.Items {
		if len(svc.Spec.Selector) > 0 {
			slice := env.ReadyEndpoints(svc.Name)
			slice.Namespace = m.namespace
			env.Create(slice)
		}
	}
}

// simulateNameserver creates the nameserver's ready Pod, because envtest has no Deployment controller to do so.
func simulateNameserver(ctx context.Context) *corev1.Pod {
	GinkgoHelper()
	deployment := &appsv1.Deployment{ObjectMeta: fixture.InProxyNamespace("nameserver")}
	Eventually(env.Refresh).WithArguments(deployment).Should(Succeed())
	pod := &corev1.Pod{ObjectMeta: deployment.Spec.Template.ObjectMeta, Spec: deployment.Spec.Template.Spec}
	pod.Namespace, pod.Name = testenv.ProxyNamespace, "nameserver"
	env.Create(pod)
	ready := client.MergeFrom(pod.DeepCopy())
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	Expect(env.Client.Status().Patch(ctx, pod, ready)).To(Succeed())
	return pod
}

// remains lists the operator's custom resources, and the objects that it has created in the proxies' namespace.
// Certificates are left out, because they are kept for --certificate-retention.
func remains() ([]string, error) {
	const kinds = "all,secrets,configmaps,serviceaccounts,roles,rolebindings,endpointslices,poddisruptionbudgets"
	children, err := kubectl("", "get", kinds, "--namespace", testenv.ProxyNamespace, "-o", "name",
		"-l", "app.kubernetes.io/managed-by=tailnet-operator,tailscale.com/secret-type!=certs")
	if err != nil {
		return nil, err
	}
	owners, err := kubectl("", "get", "tailscale", "--all-namespaces", "-o", "name")
	return strings.Fields(children + owners), err
}
