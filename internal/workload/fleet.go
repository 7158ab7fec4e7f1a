// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package workload builds the Kubernetes objects that run proxies. It holds no client and reads no clock.
package workload

import (
	"cmp"
	"fmt"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyclass"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// SecretType is the value of LabelSecretType.
type SecretType string

// A replica's two Secrets. The proxy writes its state, and can only read its config.
const (
	StateSecret  SecretType = "state"
	ConfigSecret SecretType = "config"
)

// Settings are the operator's defaults for every proxy.
type Settings struct {
	Platform
	Namespace string
	// Image is the default for the stock proxy, and the next two are those for the other products.
	Image, APIServerImage, RecorderImage string
	FirewallMode                         string
	PriorityClassName                    string
	// Networking is the mode of proxies whose class sets none. If it is empty too, their Role decides.
	Networking proxyv1alpha1.NetworkingMode
	// APIServer is the ClusterIP of the API server. If it is zero, proxies ask cluster DNS for it.
	APIServer netip.Addr
}

// DesiredFleet describes the objects that a fleet should have. A fleet is a number of replicas that do the same job,
// each as its own tailnet device.
type DesiredFleet struct {
	Settings
	Owner    Owner
	OwnerUID types.UID
	// Tailnet is empty for the default tailnet.
	Tailnet string
	// LoginServer is the one in the first replica's config.
	LoginServer string
	Role        Role
	Replicas    int32
	// Slots is how many config volumes the running StatefulSet has. The number is never reduced.
	Slots   int32
	Fixed   Fixed
	Running Running
	Class   proxyv1alpha1.ProxyClassSpec
}

// Name returns the name of the StatefulSet.
func (f DesiredFleet) Name() string { return cmp.Or(f.Fixed.Name, f.Owner.FleetName()) }

// ReplicaName returns the name of a replica's Pod, and of its state Secret.
func (f DesiredFleet) ReplicaName(ordinal int32) string {
	return fmt.Sprintf("%s-%d", f.Name(), ordinal)
}

// ConfigSecretName returns the name of the config Secret of the replica called replica.
func ConfigSecretName(replica string) string { return replica + "-config" }

// Secret returns one of a replica's Secrets, with no data.
func (f DesiredFleet) Secret(ordinal int32, secretType SecretType) *corev1.Secret {
	name := f.ReplicaName(ordinal)
	if secretType == ConfigSecret {
		name = ConfigSecretName(name)
	}
	secret := &corev1.Secret{ObjectMeta: f.objectMeta(name)}
	secret.Labels[LabelSecretType] = string(secretType)
	secret.Annotations[AnnotationParentUID] = string(f.OwnerUID)
	if f.Tailnet != "" {
		secret.Annotations[AnnotationTailnet] = f.Tailnet
	}
	return secret
}

// Objects returns all that a fleet of stock proxies needs besides its Secrets, in the order to create it.
func (f DesiredFleet) Objects() []client.Object {
	return f.withMetrics(f.ObjectsFor(f.proxyPod(), f.proxyRules()...))
}

func (f DesiredFleet) withMetrics(objects []client.Object) []client.Object {
	// The metrics Service comes last, so that a problem with it cannot delay a proxy.
	if f.PublishesMetrics() {
		objects = append(objects, f.metricsService())
	}
	return objects
}

// ObjectsFor returns a StatefulSet with any Pod, after the objects that it needs. The Pods may write their own state
// Secrets, and do what rules allow.
func (f DesiredFleet) ObjectsFor(pod corev1.PodSpec, rules ...rbacv1.PolicyRule) []client.Object {
	var objects []client.Object
	if !f.Role.account.installed {
		metadata := f.objectMeta(f.accountName())
		addMetadata(&metadata, nil, f.Role.account.annotations)
		objects = append(objects, &corev1.ServiceAccount{ObjectMeta: metadata})
	}
	objects = append(objects, f.role(rules), bind(notBackedUp(f.objectMeta(f.Name())), f.accountName()))
	if f.Role.headless != nil {
		objects = append(objects, f.headlessService())
	}
	if f.Role.replicated {
		objects = append(objects, f.disruptionBudget())
	}
	return append(objects, f.statefulSet(pod))
}

func (f DesiredFleet) accountName() string { return cmp.Or(f.Role.account.name, f.Name()) }

func (f DesiredFleet) objectMeta(name string) metav1.ObjectMeta {
	return f.Owner.ObjectMeta(f.Namespace, name)
}

func notBackedUp(metadata metav1.ObjectMeta) metav1.ObjectMeta {
	metadata.Labels[LabelNoBackup] = "true"
	return metadata
}

// role lets the Pods write their own state Secrets, and no other unless extra says so.
func (f DesiredFleet) role(extra []rbacv1.PolicyRule) *rbacv1.Role {
	var states []string
	for ordinal := range f.slots() {
		states = append(states, f.ReplicaName(ordinal))
	}
	role := &rbacv1.Role{
		ObjectMeta: f.objectMeta(f.Name()),
		Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: states, Verbs: []string{"get", "patch", "update"}},
		},
	}
	// A proxy that may write Events writes one with each change of its state, which on an ingress group is several for each Ingress.
	if f.Role.group == nil || f.Role.group.groupType != proxyv1alpha1.ProxyGroupIngress {
		role.Rules = append(role.Rules, rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"events"}, Verbs: []string{"get", "create", "patch"}})
	}
	role.Rules = append(role.Rules, extra...)
	return role
}

func (f DesiredFleet) proxyRules() []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	if f.listsSecrets() {
		rules = append(rules, rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"secrets"}, Verbs: []string{"list"}})
	}
	if f.sharesAccount() {
		rules = append(rules, accountRule())
	}
	return rules
}

// bind gives ServiceAccounts the Role that has the binding's own name.
func bind(metadata metav1.ObjectMeta, serviceAccounts ...string) *rbacv1.RoleBinding {
	binding := &rbacv1.RoleBinding{ObjectMeta: metadata, RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: metadata.Name}}
	for _, name := range serviceAccounts {
		binding.Subjects = append(binding.Subjects, rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: metadata.Namespace, Name: name})
	}
	return binding
}

// headlessService gives the ready Pods a name in cluster DNS.
func (f DesiredFleet) headlessService() *corev1.Service {
	spec := *f.Role.headless.DeepCopy()
	spec.ClusterIP = corev1.ClusterIPNone
	spec.Selector = f.Owner.Labels()
	return &corev1.Service{ObjectMeta: f.objectMeta(f.Name()), Spec: spec}
}

// slots is how many replicas the Pod template has config volumes for. A fleet that can be scaled has spare volumes, so
// that scaling does not change the template and restart the Pods.
func (f DesiredFleet) slots() int32 {
	const step = 8
	if !f.Role.replicated {
		return f.Replicas
	}
	return max(step, f.Slots, (f.Replicas+step-1)/step*step)
}

// Warnings returns the settings of the class that do nothing for this fleet.
func (f DesiredFleet) Warnings() verdict.Warnings {
	var warnings verdict.Warnings
	f.warnOfProbes(&warnings)
	if f.LacksPreStopHook() {
		warnings.Add(meta.ReasonSettingIgnored, "the pre-stop hook is off, so a rollout may drop connections: "+
			"the ProxyClass sets TS_LOCAL_ADDR_PORT or turns the health check off")
	}
	if f.wantsMetrics() && f.Role.capturesPodIP {
		warnings.Add(meta.ReasonSettingIgnored, "there are no metrics, because this proxy forwards every port of its Pod; a ProxyGroup has them")
	} else if f.wantsMetrics() && !f.PublishesMetrics() {
		warnings.Add(meta.ReasonSettingIgnored, "there is no metrics Service: the ProxyClass sets TS_LOCAL_ADDR_PORT, or the image is older than %s",
			proxyclass.OldestWithHealthCheck)
	}
	if mode := proxyclass.NetworkingOf(&f.Class).Mode; mode != "" && mode != f.Mode() {
		warnings.Add(meta.ReasonSettingIgnored, "the ProxyClass's networking mode %s does not apply, because these proxies always run in userspace", mode)
	}
	if f.Role.userspaceOnly && proxyclass.PodOf(&f.Class).TailscaleInitContainer != nil {
		warnings.Add(meta.ReasonSettingIgnored, "the ProxyClass's tailscaleInitContainer does not apply, because these Pods have no init container")
	}
	if f.Class.StaticEndpoints != nil && f.NodePorts() == nil {
		warnings.Add(meta.ReasonSettingIgnored, "the ProxyClass's staticEndpoints apply only to ProxyGroups and Connectors")
	}
	return warnings
}
