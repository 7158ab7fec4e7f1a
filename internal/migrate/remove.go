// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package migrate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/removal"
	"github.com/tailnet-operator/tailnet-operator/internal/tenancy"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// sharedAccount is the ServiceAccount of the old single proxies, and the Role that gives it every Secret.
const sharedAccount = "proxies"

// deleteTheirDevice deletes the old operator's own device.
func (s *survey) deleteTheirDevice(ctx context.Context) error {
	state := s.stateSecret()
	err := s.client.Get(ctx, client.ObjectKeyFromObject(state), state)
	report := proxyconfig.ParseReport(state.Data)
	if report.DeviceID == "" {
		return client.IgnoreNotFound(err)
	}
	api, err := s.connect(ctx, "")
	if err != nil {
		return err
	}
	device, err := api.Device(ctx, report.DeviceID)
	if device == nil {
		return err
	}
	replaced := removal.Case{
		Kind: removal.Device, Name: device.Describe(), Cause: removal.Migrated, Match: removal.Compare(report.MachineKey(), device.MachineKey),
	}
	_, err = removal.Remover{Client: s.client}.Remove(ctx, s.theirs, replaced, func() error { return api.DeleteDevice(ctx, device.ID) })
	return err
}

// removeOperator deletes the old operator's device, credentials, RBAC and Helm records. Its Deployment stays.
func (s *survey) removeOperator(ctx context.Context) error {
	if err := s.deleteTheirDevice(ctx); err != nil {
		return err
	}

	toDelete := append(s.account(s.theirs.Name), s.stateSecret(),
		&rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: "tailscale-operator"}},
		&rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "tailscale-operator"}})
	for _, m := range s.moves() {
		if err := s.copySecret(ctx, m); err != nil { // It may be new since the last run.
			return err
		}
		toDelete = append(toDelete, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: m.from.Namespace, Name: m.from.Name}})
	}
	release, err := s.helmRelease(ctx)
	if err != nil {
		return err
	}
	if release.alone {
		toDelete = append(toDelete, release.records...)
	}
	return s.remove(ctx, toDelete...)
}

// account returns a ServiceAccount, and the Role and the binding of the same name.
func (s *survey) account(name string) []client.Object {
	metadata := metav1.ObjectMeta{Namespace: s.namespace(), Name: name}
	return []client.Object{&rbacv1.RoleBinding{ObjectMeta: metadata}, &rbacv1.Role{ObjectMeta: metadata}, &corev1.ServiceAccount{ObjectMeta: metadata}}
}

// healthyFleets returns the StatefulSets whose Pods are all ready. The migration waits only for these to be ready again.
func (s *survey) healthyFleets() sets.Set[string] {
	healthy := sets.New[string]()
	for _, set := range only[*appsv1.StatefulSet](s.generated) {
		if set.Status.ReadyReplicas == ptr.Deref(set.Spec.Replicas, 1) {
			healthy.Insert(set.Name)
		}
	}
	return healthy
}

// pending returns something that our operator has to do before removeLeftovers may run, or "".
func (s *survey) pending(ctx context.Context, healthy sets.Set[string]) (string, error) {
	var fleets appsv1.StatefulSetList
	if err := s.client.List(ctx, &fleets, client.InNamespace(s.namespace()), client.MatchingLabels{workload.LabelManagedBy: workload.ManagedBy}); err != nil {
		return "", err
	}
	for _, set := range fleets.Items {
		replicas, status := ptr.Deref(set.Spec.Replicas, 1), set.Status
		replaced := set.Spec.Template.Labels[workload.LabelManagedBy] == workload.ManagedBy && status.ObservedGeneration == set.Generation &&
			status.Replicas == replicas && status.UpdatedReplicas == replicas
		if !replaced || (healthy.Has(set.Name) && status.ReadyReplicas < replicas) {
			owner, _ := workload.OwnerOf(&set)
			return fmt.Sprintf("the proxies of %s; `kubectl tailnet explain` says what holds them up", owner.Describe()), nil
		}
	}
	if len(s.admissionPolicies()) == 0 {
		return "", nil
	}
	binding, err := kube.Find[admissionv1.ValidatingAdmissionPolicyBinding](ctx, s.client, "", tenancy.Name)
	if binding == nil {
		return "the ProxyGroupPolicies to be enforced; `kubectl describe proxygrouppolicies -A` says why they are not", err
	}
	return "", nil
}

// admissionPolicies returns those by which the old operator enforced ProxyGroupPolicies.
func (s *survey) admissionPolicies() []client.Object {
	var policies []client.Object
	for _, one := range s.subjects {
		if one.twin == nil || one.twin.GetKind() != "ProxyGroupPolicy" {
			continue
		}
		for _, prefix := range []string{"ts-ingress-", "ts-egress-"} {
			metadata := metav1.ObjectMeta{Name: prefix + one.object.GetNamespace()}
			policies = append(policies, &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: metadata}, &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: metadata})
		}
	}
	return policies
}

// removeLeftovers deletes what only the old Pods needed, and last the old Deployment, which records the migration.
func (s *survey) removeLeftovers(ctx context.Context) error {
	if err := s.readChildren(ctx); err != nil {
		return err
	}
	toDelete := s.admissionPolicies()
	for _, one := range s.subjects {
		for _, child := range one.children {
			_, isSecret := child.(*corev1.Secret)
			if _, forCertificate := child.GetLabels()[workload.LabelDomain]; forCertificate && !isSecret {
				toDelete = append(toDelete, child)
			}
		}
	}
	for _, secret := range only[*corev1.Secret](s.generated) {
		if !isOurs(secret) || secret.Labels[workload.LabelSecretType] != string(workload.StateSecret) {
			continue
		}
		if err := s.client.Edit(ctx, secret, func() { maps.DeleteFunc(secret.Data, isConfigFile) }); err != nil {
			return err
		}
	}
	if err := s.retireSharedAccount(ctx); err != nil {
		return err
	}
	return s.remove(ctx, append(toDelete, s.theirs)...)
}

func isConfigFile(name string, _ []byte) bool {
	return name == "serve-config" || (strings.HasPrefix(name, "cap-") && strings.HasSuffix(name, ".hujson"))
}

// retireSharedAccount deletes sharedAccount. If Pods that were not adopted still use it, it limits it to their state
// Secrets instead.
func (s *survey) retireSharedAccount(ctx context.Context) error {
	var users appsv1.StatefulSetList
	if err := s.client.List(ctx, &users, client.InNamespace(s.namespace())); err != nil {
		return err
	}
	var states []string
	for _, set := range users.Items {
		for ordinal := range ptr.Deref(set.Spec.Replicas, 1) {
			if set.Spec.Template.Spec.ServiceAccountName == sharedAccount {
				states = append(states, fmt.Sprint(set.Name, "-", ordinal))
			}
		}
	}
	if len(states) == 0 {
		return s.remove(ctx, s.account(sharedAccount)...)
	}
	role, err := kube.Find[rbacv1.Role](ctx, s.client, s.namespace(), sharedAccount)
	if role == nil {
		return err
	}
	return s.client.Edit(ctx, role, func() {
		for i, rule := range role.Rules {
			if slices.Contains(rule.Resources, "secrets") {
				role.Rules[i].ResourceNames = states
			}
		}
	})
}

// remove deletes objects by name, in order. One that does not exist counts as deleted, and so does one of an unknown kind.
func (s *survey) remove(ctx context.Context, objects ...client.Object) error {
	for _, obj := range objects {
		if err := s.client.Delete(ctx, obj); client.IgnoreNotFound(err) != nil && !apimeta.IsNoMatchError(err) {
			return fmt.Errorf("delete %s: %w", s.client.Describe(obj), err)
		}
	}
	return nil
}

func named(kind schema.GroupVersionKind, namespace, name string) client.Object {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(kind)
	obj.SetNamespace(namespace)
	obj.SetName(name)
	return obj
}
