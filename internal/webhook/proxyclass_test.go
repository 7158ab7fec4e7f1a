// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package webhook_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
)

type (
	classSpec = proxyv1alpha1.ProxyClassSpec
	container = proxyv1alpha1.Container
)

const (
	podPath       = "spec.statefulSet.pod"
	containerPath = podPath + ".tailscaleContainer"
	initPath      = podPath + ".tailscaleInitContainer"
)

// newClass returns a ProxyClass in one of the two API groups, and its spec.
type newClass func(classSpec) (client.Object, *classSpec)

func nativeClass(spec classSpec) (client.Object, *classSpec) {
	class := env.ProxyClass(spec)
	return class, &class.Spec
}

func compatClass(spec classSpec) (client.Object, *classSpec) {
	class := &compatv1alpha1.ProxyClass{ObjectMeta: metav1.ObjectMeta{Name: env.Namespace}, Spec: spec}
	return class, &class.Spec
}

var _ = DescribeTableSubtree("The webhook of ProxyClass", func(class newClass) {
	admitClass := func(spec classSpec) ([]string, error) {
		obj, _ := class(spec)
		return admit(obj)
	}

	It("accepts a plain class in silence", func() {
		Expect(admitClass(fixture.WithImage("ghcr.io/tailscale/tailscale:v1.102.5"))).To(BeEmpty())
	})

	DescribeTable("refuses an image",
		func(image, advice string) {
			_, err := admitClass(fixture.WithImage(image))
			Expect(faultyFields(err)).To(ConsistOf(containerPath + ".image"))
			Expect(err).To(MatchError(ContainSubstring(advice)))
		},
		Entry("in upper case", "ghcr.io/Tailscale/tailscale", "lower case"),
		Entry("that starts in upper case", "Tailscale/tailscale:v1.102.5", "lower case"),
		Entry("with a URL scheme", "https://ghcr.io/tailscale/tailscale", "scheme"),
		Entry("with a space", "tailscale/tailscale: v1.102.5", "spaces"),
		Entry("with a short digest", "tailscale/tailscale@sha256:abc123", "full digest"),
		Entry("from a registry that is not allowed", "quay.io/tailscale/tailscale", "--allowed-proxy-registries"),
	)

	It("refuses an unknown pull policy", func() {
		_, err := admitClass(fixture.WithContainer(container{ImagePullPolicy: "Sometimes"}))
		Expect(faultyFields(err)).To(ContainElement(containerPath + ".imagePullPolicy"))
		Expect(err).To(MatchError(fixture.Mention("Always", "Never", "IfNotPresent")))
	})

	It("gives every error at once, each with its field", func() {
		_, err := admitClass(fixture.WithPod(proxyv1alpha1.Pod{
			Labels:      map[string]string{"team": "not valid"},
			Annotations: map[string]string{"not valid": ""},
			TailscaleContainer: &container{
				Image:     "not valid",
				Env:       []proxyv1alpha1.EnvVar{{Name: "A=B"}},
				Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{"ram": resource.MustParse("1Gi")}},
			},
			TailscaleInitContainer: &container{Image: "busybox"},
		}))
		Expect(faultyFields(err)).To(ConsistOf(podPath+".labels", podPath+".annotations",
			containerPath+".image", containerPath+".env[0].name", containerPath+".resources.limits[ram]", initPath+".image"))
	})

	DescribeTable("warns about, and accepts,",
		func(c container, field, text string) {
			Expect(admitClass(fixture.WithContainer(c))).To(ConsistOf(fixture.Mention(containerPath+field, text)))
		},
		Entry("a moving tag with IfNotPresent",
			container{Image: "tailscale/tailscale:stable", ImagePullPolicy: corev1.PullIfNotPresent}, ".imagePullPolicy", "moving tag"),
		Entry("a moving tag with Never", container{Image: "tailscale/tailscale", ImagePullPolicy: corev1.PullNever}, ".imagePullPolicy", "moving tag"),
		Entry("a tag that is too old", container{Image: "ghcr.io/tailscale/tailscale:v1.64.0"}, ".image", "too old"),
		Entry("an overridden variable", container{Env: []proxyv1alpha1.EnvVar{{Name: "TS_USERSPACE"}}}, ".env[0]", "TS_USERSPACE"),
		Entry("an image of the wrong kind", container{Image: "tailscale/k8s-operator:v1.102.5"}, ".image", "not Tailscale's proxy image"),
	)

	It("refuses a bad edit", func() {
		obj, spec := class(classSpec{})
		env.Create(obj)
		Expect(faultyFields(env.TryEdit(obj, func() { *spec = fixture.WithImage("not valid") }))).To(ConsistOf(containerPath + ".image"))
	})

	It("passes an update that leaves the spec alone while the manager is down, and no other", func() {
		obj, spec := class(fixture.WithImage("tailscale/tailscale:v1.102.5"))
		env.Create(obj)
		env.WhileManagerIsDown(func() {
			env.Annotate(obj, "note", "mine")
			Expect(env.TryEdit(obj, func() { *spec = classSpec{} })).To(MatchError(ContainSubstring("failed calling webhook")))
		})
	})
},
	Entry("in proxy.tailscale.com", newClass(nativeClass)),
	Entry("in tailscale.com", newClass(compatClass)),
)
