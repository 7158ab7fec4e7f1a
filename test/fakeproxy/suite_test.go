// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package fakeproxy_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/tailnet-operator/tailnet-operator/test/fakeproxy"
	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
	"github.com/tailnet-operator/tailnet-operator/test/testenv/controlplane"
)

const (
	namespace  = "default"
	slots      = 3
	configFile = "cap-106.hujson"
	adminToken = "admin"
)

var (
	api     client.WithWatch
	tailnet = faketailnet.New(faketailnet.Options{StaticToken: adminToken})
	proxies *fakeproxy.Proxies
)

func TestMain(m *testing.M) {
	logf.SetLogger(logr.Discard())
	cluster, err := controlplane.Start("")
	if err != nil {
		log.Fatal(err)
	}
	var clientErr error
	api, clientErr = client.NewWithWatch(cluster.Config, client.Options{})
	proxies, err = fakeproxy.Start(cluster.Config, fakeproxy.Options{
		Namespace: namespace, Tailnet: tailnet, IPFamilies: []corev1.IPFamily{corev1.IPv4Protocol, corev1.IPv6Protocol},
	})
	if err := errors.Join(clientErr, err); err != nil {
		log.Fatal(err)
	}
	code := m.Run()
	proxies.Stop()
	if err := cluster.Stop(); err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

// fleet is a hand-made StatefulSet with the Secrets and permissions that its proxies need. Change set,
// then call start. The ConfigMap of the same name is mounted at /etc/shared.
type fleet struct {
	*WithT
	t    testing.TB
	name string
	set  *appsv1.StatefulSet
}

func meta(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }

// newFleet takes extra variables as NAME=value.
func newFleet(t testing.TB, name string, env ...string) *fleet {
	f := &fleet{WithT: NewWithT(t), t: t, name: name}
	f.SetDefaultEventuallyTimeout(30 * time.Second)
	f.SetDefaultEventuallyPollingInterval(20 * time.Millisecond)
	f.SetDefaultConsistentlyDuration(300 * time.Millisecond)

	container := corev1.Container{
		Name: "tailscale", Image: "tailscale/tailscale:v1.102.5",
		SecurityContext: &corev1.SecurityContext{Privileged: new(true)},
		VolumeMounts:    []corev1.VolumeMount{{Name: "shared", MountPath: "/etc/shared"}},
	}
	for variable, field := range map[string]string{
		"POD_NAME": "metadata.name", "POD_UID": "metadata.uid", "POD_IPS": "status.podIPs",
	} {
		container.Env = append(container.Env, corev1.EnvVar{
			Name: variable, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: field}},
		})
	}
	for _, assignment := range append([]string{
		"TS_KUBE_SECRET=$(POD_NAME)",
		"TS_EXPERIMENTAL_VERSIONED_CONFIG_DIR=/etc/config/$(POD_NAME)",
		"TS_EXPERIMENTAL_SERVICE_AUTO_ADVERTISEMENT=false",
	}, env...) {
		variable, value, _ := strings.Cut(assignment, "=")
		container.Env = append(container.Env, corev1.EnvVar{Name: variable, Value: value})
	}
	volumes := make([]corev1.Volume, 1, slots+1)
	volumes[0] = corev1.Volume{Name: "shared", VolumeSource: corev1.VolumeSource{
		ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}},
	}}
	secrets := []string{name + "." + tailnet.Domain()}
	for i := range slots {
		pod := f.podName(i)
		volumes = append(volumes, corev1.Volume{Name: pod, VolumeSource: corev1.VolumeSource{
			Secret: &corev1.SecretVolumeSource{SecretName: pod + "-config", Optional: new(true)},
		}})
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: pod, MountPath: "/etc/config/" + pod})
		secrets = append(secrets, pod)
	}
	labels := map[string]string{"fleet": name}
	f.set = &appsv1.StatefulSet{ObjectMeta: meta(name), Spec: appsv1.StatefulSetSpec{
		PodManagementPolicy: appsv1.ParallelPodManagement,
		Selector:            &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{ServiceAccountName: name, Containers: []corev1.Container{container}, Volumes: volumes},
		},
	}}
	f.create(
		&corev1.ConfigMap{ObjectMeta: meta(name)},
		&corev1.ServiceAccount{ObjectMeta: meta(name)},
		&rbacv1.Role{ObjectMeta: meta(name), Rules: []rbacv1.PolicyRule{{
			APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: secrets,
			Verbs: []string{"get", "update", "patch"},
		}}},
		&rbacv1.RoleBinding{
			ObjectMeta: meta(name),
			RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: name}},
		})
	return f
}

func (f *fleet) container() *corev1.Container { return &f.set.Spec.Template.Spec.Containers[0] }

func (f *fleet) podName(i int) string { return fmt.Sprintf("%s-%d", f.name, i) }

func (f *fleet) create(objects ...client.Object) {
	for _, obj := range objects {
		f.Expect(api.Create(f.t.Context(), obj)).To(Succeed())
	}
}

func (f *fleet) start(replicas int) {
	for i := range replicas {
		f.create(&corev1.Secret{ObjectMeta: meta(f.podName(i))}, &corev1.Secret{ObjectMeta: meta(f.podName(i) + "-config")})
		f.configure(i, f.newKey())
	}
	f.set.Spec.Replicas = new(int32(replicas))
	f.create(f.set)
}

// run starts the fleet and waits for every replica to log in.
func (f *fleet) run(replicas int) {
	f.start(replicas)
	for i := range replicas {
		f.Eventually(f.state).WithArguments(i).Should(HaveKey("device_fqdn"))
	}
}

// newKey returns the config field for a fresh auth key.
func (f *fleet) newKey() string {
	key, err := tailnet.MintKey(faketailnet.KeySpec{Tags: []string{"tag:k8s"}, Preauthorized: true})
	f.Expect(err).NotTo(HaveOccurred())
	return fmt.Sprintf("AuthKey: %q", key.Secret)
}

// configure writes a replica's config, with one extra field given as `Name: json`.
func (f *fleet) configure(i int, field string) {
	name, value, _ := strings.Cut(field, ":")
	config := fmt.Sprintf(`{"Version": "alpha0", "Locked": false, %q: %s, /* HuJSON */}`, name, value)
	f.patch(&corev1.Secret{ObjectMeta: meta(f.podName(i) + "-config")}, `{"stringData": {%q: %q}}`, configFile, config)
}

func (f *fleet) share(file, content string) {
	f.patch(&corev1.ConfigMap{ObjectMeta: meta(f.name)}, `{"data": {%q: %q}}`, file, content)
}

// stamp changes an annotation on replica 0, which refreshes its volumes.
func (f *fleet) stamp() {
	f.patch(&corev1.Pod{ObjectMeta: meta(f.podName(0))}, `{"metadata": {"annotations": {"stamp": "%s"}}}`, time.Now())
}

func (f *fleet) patch(obj client.Object, format string, args ...any) {
	patch := client.RawPatch(types.StrategicMergePatchType, fmt.Appendf(nil, format, args...))
	f.Expect(api.Patch(f.t.Context(), obj, patch)).To(Succeed())
}

func (f *fleet) get(name string, obj client.Object) error {
	return api.Get(f.t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, obj)
}

// pod returns an empty Pod while there is none.
func (f *fleet) pod(i int) *corev1.Pod {
	pod := &corev1.Pod{}
	f.Expect(client.IgnoreNotFound(f.get(f.podName(i), pod))).To(Succeed())
	return pod
}

func (f *fleet) secret(name string) map[string]string {
	secret, data := &corev1.Secret{}, map[string]string{}
	f.Expect(f.get(name, secret)).To(Succeed())
	for key, value := range secret.Data {
		data[key] = string(value)
	}
	return data
}

func (f *fleet) state(i int) map[string]string { return f.secret(f.podName(i)) }

// advertised returns the Services in replica 0's saved prefs.
func (f *fleet) advertised() []string {
	var prefs struct{ AdvertiseServices []string }
	state := f.state(0)
	f.Expect(json.Unmarshal([]byte(state[state["_current-profile"]]), &prefs)).To(Succeed())
	return prefs.AdvertiseServices
}

// serveEcho returns the serve config in replica 0's state.
func (f *fleet) serveEcho() string {
	state := f.state(0)
	return state["_serve_"+strings.TrimPrefix(state["_current-profile"], "profile-")]
}

func (f *fleet) loaded() fakeproxy.Loaded { return proxies.Loaded(f.podName(0)) }

func (f *fleet) exitReason() string { return proxies.LastExit(f.podName(0)).Reason }

func (f *fleet) status() appsv1.StatefulSetStatus {
	set := &appsv1.StatefulSet{}
	f.Expect(f.get(f.name, set)).To(Succeed())
	return set.Status
}
