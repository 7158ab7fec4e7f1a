// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package workload

import (
	"fmt"
	"maps"
	"path"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tailnet-operator/tailnet-operator/internal/proxyclass"
)

const (
	configRoot = "/etc/tsconfig"
	// configDir must be the root of a volume: the proxy never notices a change in a subdirectory or a subPath.
	configDir = configRoot + "/$(POD_NAME)"
)

func (f Fleet) statefulSet() *appsv1.StatefulSet {
	set := &appsv1.StatefulSet{
		ObjectMeta: f.objectMeta(f.Name()),
		Spec: appsv1.StatefulSetSpec{
			Replicas:            new(f.Replicas),
			ServiceName:         f.Name(),
			PodManagementPolicy: appsv1.ParallelPodManagement,
			Selector:            &metav1.LabelSelector{MatchLabels: f.Owner.Labels()},
			Template:            f.podTemplate(),
		},
	}
	if class := f.Class.StatefulSet; class != nil {
		addMetadata(&set.ObjectMeta, class.Labels, class.Annotations)
	}
	return set
}

func (f Fleet) podTemplate() corev1.PodTemplateSpec {
	class := proxyclass.PodOf(&f.Class)
	template := corev1.PodTemplateSpec{
		ObjectMeta: f.Owner.ObjectMeta("", ""),
		Spec: corev1.PodSpec{
			ServiceAccountName: f.Name(),
			// Every Service in the namespace would become variables, and ours are named ts-*, as the proxy's are.
			EnableServiceLinks: new(false),
			PriorityClassName:  f.PriorityClassName,
			Containers:         []corev1.Container{f.proxyContainer()},
		},
	}
	pod := &template.Spec
	for ordinal := range f.slots() {
		replica := f.ReplicaName(ordinal)
		mount(pod, path.Join(configRoot, replica), corev1.Volume{
			Name: fmt.Sprintf("config-%d", ordinal),
			VolumeSource: corev1.VolumeSource{
				Secret: &corev1.SecretVolumeSource{SecretName: ConfigSecretName(replica), Optional: new(true)},
			},
		})
	}
	if f.Role.tun {
		pod.InitContainers = []corev1.Container{f.forwardingContainer()}
		customizeContainer(&pod.InitContainers[0], class.TailscaleInitContainer)
	} else {
		mount(pod, "/tmp", corev1.Volume{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
	}
	customizeContainer(&pod.Containers[0], class.TailscaleContainer)
	customizePod(pod, class)
	addMetadata(&template.ObjectMeta, class.Labels, class.Annotations)
	return template
}

// mount adds a volume to the Pod and mounts it in the proxy's container.
func mount(pod *corev1.PodSpec, at string, volume corev1.Volume) {
	pod.Volumes = append(pod.Volumes, volume)
	proxy := &pod.Containers[0]
	proxy.VolumeMounts = append(proxy.VolumeMounts, corev1.VolumeMount{Name: volume.Name, MountPath: at, ReadOnly: volume.EmptyDir == nil})
}

// addMetadata adds a class's labels and annotations. Ours win, since we find our objects by them.
func addMetadata(metadata *metav1.ObjectMeta, labels, annotations map[string]string) {
	under := func(ours, theirs map[string]string) map[string]string {
		merged := map[string]string{}
		maps.Copy(merged, theirs)
		delete(merged, LabelParentNamespace) // Ours even where we leave it out.
		maps.Copy(merged, ours)
		return merged
	}
	metadata.Labels = under(metadata.Labels, labels)
	metadata.Annotations = under(metadata.Annotations, annotations)
}
