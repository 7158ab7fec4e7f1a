// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package workload

import (
	"fmt"
	"maps"
	"path"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tailnet-operator/tailnet-operator/internal/proxyclass"
)

const (
	slotPrefix = "config-"
	configRoot = "/etc/tsconfig"
	// configDir must be the root of a volume: the proxy never notices a change in a subdirectory or a subPath.
	configDir = configRoot + "/$(POD_NAME)"
)

// Fixed is the immutable part of a fleet's StatefulSet. An adopted StatefulSet has other values than we would choose.
type Fixed struct {
	Name string
	// The rest is unset while there is no StatefulSet.
	selector      map[string]string
	serviceName   string
	podManagement appsv1.PodManagementPolicyType
}

// FixedOf returns what cannot change about a StatefulSet.
func FixedOf(set *appsv1.StatefulSet) Fixed {
	return Fixed{Name: set.Name, selector: set.Spec.Selector.MatchLabels, serviceName: set.Spec.ServiceName, podManagement: set.Spec.PodManagementPolicy}
}

func (f DesiredFleet) statefulSet(pod corev1.PodSpec) *appsv1.StatefulSet {
	fixed := f.Fixed
	if fixed.selector == nil {
		fixed = Fixed{selector: f.Owner.Labels(), serviceName: f.Name(), podManagement: appsv1.ParallelPodManagement}
	}
	set := &appsv1.StatefulSet{
		ObjectMeta: notBackedUp(f.objectMeta(f.Name())),
		Spec: appsv1.StatefulSetSpec{
			Replicas:            new(f.Replicas),
			ServiceName:         fixed.serviceName,
			PodManagementPolicy: fixed.podManagement,
			Selector:            &metav1.LabelSelector{MatchLabels: fixed.selector},
			Template:            f.podTemplate(pod),
		},
	}
	if f.Role.replicated {
		set.Spec.MinReadySeconds = handOverSeconds
	}
	if class := f.Class.StatefulSet; class != nil {
		addMetadata(&set.ObjectMeta, class.Labels, class.Annotations)
	}
	return set
}

func (f DesiredFleet) podTemplate(pod corev1.PodSpec) corev1.PodTemplateSpec {
	class := proxyclass.PodOf(&f.Class)
	template := corev1.PodTemplateSpec{ObjectMeta: f.Owner.ObjectMeta("", ""), Spec: pod}
	maps.Copy(template.Labels, f.Fixed.selector)
	if uid := f.Role.account.uid; uid != "" {
		metav1.SetMetaDataAnnotation(&template.ObjectMeta, annotationAccountUID, string(uid))
	}
	addMetadata(&template.ObjectMeta, class.Labels, class.Annotations)
	return template
}

// Pod returns a Pod of the fleet that runs a container, with the settings of the class applied to both.
func (f DesiredFleet) Pod(container corev1.Container) corev1.PodSpec {
	class := proxyclass.PodOf(&f.Class)
	customizeContainer(&container, class.TailscaleContainer)
	pod := corev1.PodSpec{
		ServiceAccountName: f.accountName(),
		// Service links would turn our Services, which are named ts-*, into TS_* variables, like the proxy's own settings.
		EnableServiceLinks: new(false),
		PriorityClassName:  f.PriorityClassName,
		Containers:         []corev1.Container{container},
	}
	if f.Role.replicated {
		pod.TopologySpreadConstraints = softSpread(f.Owner.Labels())
	}
	f.pinAPIServer(&pod)
	customizePod(&pod, class)
	pod.ImagePullSecrets = f.withPullSecrets(pod.ImagePullSecrets)
	return pod
}

// MountConfigs mounts each replica's config Secret in a Pod, and returns the directory in which a replica finds its own.
// That refers to the variable POD_NAME, which the container has to define.
func (f DesiredFleet) MountConfigs(pod *corev1.PodSpec) (dir string) {
	for ordinal := range f.slots() {
		replica := f.ReplicaName(ordinal)
		mount(pod, path.Join(configRoot, replica), corev1.Volume{
			Name: fmt.Sprint(slotPrefix, ordinal),
			VolumeSource: corev1.VolumeSource{
				Secret: &corev1.SecretVolumeSource{SecretName: ConfigSecretName(replica), Optional: new(true)},
			},
		})
	}
	return configDir
}

func (f DesiredFleet) proxyPod() corev1.PodSpec {
	pod := f.Pod(f.proxyContainer())
	f.MountConfigs(&pod)
	if f.Role.group != nil {
		f.shapeGroupPod(&pod)
	}
	f.addNetworking(&pod)
	if f.Role.router != nil {
		f.addRouter(&pod)
	}
	return pod
}

// Slots returns how many replicas a StatefulSet's Pod template has config volumes for.
func Slots(set *appsv1.StatefulSet) int32 {
	var slots int32
	for _, volume := range set.Spec.Template.Spec.Volumes {
		if strings.HasPrefix(volume.Name, slotPrefix) {
			slots++
		}
	}
	return slots
}

// mount adds a volume to the Pod and mounts it in its first container.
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
		// These are ours even where we leave them out.
		delete(merged, LabelParentNamespace)
		delete(merged, LabelProxyGroup)
		maps.Copy(merged, ours)
		return merged
	}
	metadata.Labels = under(metadata.Labels, labels)
	metadata.Annotations = under(metadata.Annotations, annotations)
}
