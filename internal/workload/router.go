// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package workload

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyclass"
	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

const (
	// RouterContainer is the name of the container that runs the router, and of its port.
	RouterContainer = "router"
	// RouterPort serves the router's /readyz and /metrics.
	RouterPort = 9003

	// routerUser is not the proxy's user. The proxy lets another user ask who a peer is, but not change or read its state.
	routerUser = nonRootUser - 1
	// localAPIDir is where the tailscale command looks for the proxy's socket by default.
	localAPIDir = "/var/run/tailscale"
	// drainDir is shared by the two containers, and routerStateDir is the router's own.
	drainDir       = "/var/run/router"
	routerStateDir = "/var/lib/router"
	tokenDir       = "/var/run/secrets/kubernetes.io/serviceaccount"

	// drainSeconds is how long the proxy of a stopping Pod waits for the router. The proxy then takes 20 s to withdraw.
	drainSeconds       = 20
	routerGraceSeconds = drainSeconds + 30
)

// WithRouter returns the Role of an ingress group whose Pods also run the router from an image. router may be nil.
func (r Role) WithRouter(router *proxyv1alpha1.Router, image string) Role {
	if router != nil {
		r.router, r.routerImage, r.oldest = router, image, proxyclass.OldestForRouters
	}
	return r
}

// HasRouter reports whether a Pod runs the router.
func HasRouter(pod *corev1.PodSpec) bool {
	return slices.ContainsFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == RouterContainer })
}

// addRouter makes the router an ordinary container, and not a sidecar that kubelet stops last. It has to learn first that
// the Pod is stopping, while the proxy waits in its pre-stop hook.
func (f DesiredFleet) addRouter(pod *corev1.PodSpec) {
	socket, drained := path.Join(localAPIDir, "tailscaled.sock"), path.Join(drainDir, "drained")
	mountEmptyDir(pod, localAPIDir)
	mountEmptyDir(pod, drainDir)
	proxy := &pod.Containers[0]
	proxy.Env = append(slices.DeleteFunc(proxy.Env, func(env corev1.EnvVar) bool { return env.Name == "TS_SOCKET" }), corev1.EnvVar{Name: "TS_SOCKET", Value: socket})
	proxy.Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{
		"/bin/sh", "-c", fmt.Sprintf("for i in `seq %d`; do [ -e %s ] && break; sleep 0.2; done", 5*drainSeconds, drained),
	}}}}
	pod.TerminationGracePeriodSeconds = new(int64(routerGraceSeconds))

	// A mount at tokenDir takes the place of the Pod's own token, which could read the device's keys. Naming the keys
	// makes kubelet wait until Kubernetes has filled them in.
	token := &corev1.SecretVolumeSource{SecretName: f.Owner.routerTokenName()}
	for _, key := range []string{corev1.ServiceAccountTokenKey, corev1.ServiceAccountRootCAKey, corev1.ServiceAccountNamespaceKey} {
		token.Items = append(token.Items, corev1.KeyToPath{Key: key, Path: key})
	}
	pod.Volumes = append(pod.Volumes,
		corev1.Volume{Name: "router-token", VolumeSource: corev1.VolumeSource{Secret: token}},
		// The copy of the table has private keys, which stay off the node's disk.
		corev1.Volume{Name: "router-state", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}}},
	)

	ready := corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: readyPath, Port: intstr.FromInt32(RouterPort)}}
	router := corev1.Container{
		Name:    RouterContainer,
		Image:   f.Role.routerImage,
		Command: []string{"/router"},
		Args: []string{
			"--fleet=" + f.Owner.FleetName(), "--proxy-socket=" + socket, "--drained-file=" + drained, "--state-dir=" + routerStateDir,
			"--port=" + strconv.Itoa(RouterPort), "--access-log=" + strconv.FormatBool(f.Role.router.AccessLog != proxyv1alpha1.AccessLogOff),
		},
		Env: []corev1.EnvVar{
			fromPod("POD_NAME", "metadata.name"), fromPod("POD_NAMESPACE", "metadata.namespace"),
			fromPod("POD_UID", "metadata.uid"), fromPod("POD_IP", "status.podIP"),
		},
		Ports: []corev1.ContainerPort{{Name: RouterContainer, ContainerPort: RouterPort, Protocol: corev1.ProtocolTCP}},
		// These suit 5,000 routes: see docs/performance.md.
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("80Mi"),
		}},
		SecurityContext: f.routerSecurityContext(),
		StartupProbe:    &corev1.Probe{ProbeHandler: ready, PeriodSeconds: 1, TimeoutSeconds: 3, FailureThreshold: 900},
		ReadinessProbe:  &corev1.Probe{ProbeHandler: ready, PeriodSeconds: 10, TimeoutSeconds: 3},
		VolumeMounts: []corev1.VolumeMount{
			{Name: path.Base(localAPIDir), MountPath: localAPIDir, ReadOnly: true},
			{Name: path.Base(drainDir), MountPath: drainDir},
			{Name: "router-token", MountPath: tokenDir, ReadOnly: true},
			{Name: "router-state", MountPath: routerStateDir},
		},
	}
	customizeResources(&router.Resources, *cmp.Or(f.Role.router.Resources, &corev1.ResourceRequirements{}))
	pod.Containers = append(pod.Containers, router)
}

// routerSecurityContext passes Pod Security's restricted level, whatever user the class gives the Pod.
func (f DesiredFleet) routerSecurityContext() *corev1.SecurityContext {
	context := f.restricted(nil)
	if !f.OmitRunAsUser {
		context.RunAsUser = new(int64(routerUser))
	}
	return context
}

func (o Owner) routerTokenName() string { return o.FleetName() + ".router-token" }

// RouterAccess returns what gives the routers of the group o an identity of their own, which can read their table and
// write their echo, and nothing else. The objects are in the order in which to create them.
func (o Owner) RouterAccess(namespace string) []client.Object {
	name := routetable.EchoName(o.FleetName())
	var parts []string
	for part := range routetable.Parts {
		parts = append(parts, routetable.PartName(o.FleetName(), part))
	}
	token := &corev1.Secret{ObjectMeta: notBackedUp(o.TrafficMeta(namespace, o.routerTokenName())), Type: corev1.SecretTypeServiceAccountToken}
	token.Annotations[corev1.ServiceAccountNameKey] = name
	return []client.Object{
		&corev1.ServiceAccount{ObjectMeta: o.TrafficMeta(namespace, name)},
		&rbacv1.Role{ObjectMeta: o.TrafficMeta(namespace, name), Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: parts, Verbs: []string{"list", "watch"}},
			{APIGroups: []string{""}, Resources: []string{"configmaps"}, ResourceNames: []string{name}, Verbs: []string{"patch"}},
		}},
		bind(o.TrafficMeta(namespace, name), name),
		o.RouterEcho(namespace),
		token,
	}
}

// RouterEcho returns the ConfigMap in which the routers of the group o report, with no data.
func (o Owner) RouterEcho(namespace string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: o.TrafficMeta(namespace, routetable.EchoName(o.FleetName()))}
}

// RouteTablePart returns the Secret with a part of the table of the group o, with no data.
func (o Owner) RouteTablePart(namespace string, part int) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: notBackedUp(o.TrafficMeta(namespace, routetable.PartName(o.FleetName(), part)))}
}

// IsForRouters reports whether an object is a part of a group's table, or one of those from RouterAccess.
func IsForRouters(obj client.Object) bool {
	fleet := obj.GetLabels()[LabelProxyGroup]
	suffix, ours := strings.CutPrefix(obj.GetName(), fleet+".route")
	return fleet != "" && ours && !strings.Contains(suffix, ".")
}
