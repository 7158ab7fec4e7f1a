// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package install finds the operator in a cluster, and reads from its Deployment how it is set up.
package install

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/tailnet"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// Where the shipped manifests put the operator.
const (
	Namespace = "tailnet-operator-system"
	Account   = "tailnet-operator-controller-manager"
)

// Operator is the installed operator. If there is none, its methods return what one would have by default.
type Operator struct {
	// Deployment is nil if there is none.
	Deployment *appsv1.Deployment
}

// Find returns the operator, in whichever namespace. If the caller may read its ClusterRoleBinding, a Deployment of the
// same name in another namespace is not taken for it.
func Find(ctx context.Context, from client.Reader) (Operator, error) {
	_, namespace, err := Binding(ctx, from)
	if err != nil && !apierrors.IsForbidden(err) {
		return Operator{}, err
	}
	var found appsv1.DeploymentList
	err = from.List(ctx, &found, client.InNamespace(namespace),
		client.MatchingLabels{"app.kubernetes.io/name": "tailnet-operator"}, client.MatchingFields{"metadata.name": Account})
	if err != nil {
		return Operator{}, fmt.Errorf("look for the operator: %w", err)
	}
	if len(found.Items) == 0 {
		return Operator{}, nil
	}
	return Operator{Deployment: &found.Items[0]}, nil
}

// Running returns a verdict unless a Pod of the operator is ready.
func (o Operator) Running() error {
	switch {
	case o.Deployment == nil:
		return verdict.Stall(meta.ReasonNoReplicas, "tailnet-operator is not installed in this cluster; install it, or check the kubeconfig's context")
	case o.Deployment.Status.ReadyReplicas == 0:
		return verdict.Stall(meta.ReasonNoReplicas, "no Pod of the operator is ready; `kubectl -n %s describe pods` says why", o.Namespace())
	}
	return nil
}

// Namespace returns the operator's own.
func (o Operator) Namespace() string {
	if o.Deployment == nil {
		return Namespace
	}
	return o.Deployment.Namespace
}

// Get returns the value of a setting.
func (o Operator) Get(s Setting) string {
	if o.Deployment != nil {
		for _, container := range o.Deployment.Spec.Template.Spec.Containers {
			if container.Name == "manager" {
				return s.In(&container)
			}
		}
	}
	return s.Default
}

// Intent returns the settings that decide which objects are the operator's.
func (o Operator) Intent() intent.Options {
	claims, _ := strconv.ParseBool(o.Get(DefaultLoadBalancer)) // With a bad value, the operator does not start.
	return intent.Options{IngressClass: o.Get(IngressClass), DefaultLoadBalancer: claims}
}

// TagsOrDefault returns the tags that a device or a Tailscale Service gets, given those that it asks for.
func (o Operator) TagsOrDefault(asked []string) []string {
	if len(asked) == 0 {
		asked, _ = intent.ParseTags(o.Get(ProxyTags)) // With a bad value, the operator does not start.
	}
	return asked
}

// Tailnet returns how the operator reaches a Tailnet, or with the zero name its own tailnet.
func (o Operator) Tailnet(name string, spec proxyv1alpha1.TailnetSpec) tailnet.Config {
	config := tailnet.Config{
		LoginServer:    o.Get(LoginServer),
		Credentials:    SecretNamed(o.Get(CredentialsSecret), o.Namespace()),
		ServiceAccount: types.NamespacedName{Namespace: o.Namespace(), Name: Account},
	}
	if o.Deployment != nil {
		config.ServiceAccount.Name = cmp.Or(o.Deployment.Spec.Template.Spec.ServiceAccountName, Account)
	}
	if name != "" {
		config.Name, config.LoginServer, config.Credentials.Name = name, spec.LoginURL, spec.Credentials.SecretName
	}
	return config
}

// IdentifyCluster returns the ID that a value of ClusterID stands for.
func IdentifyCluster(ctx context.Context, cluster client.Reader, value string) (string, error) {
	if value != "" {
		return value, nil
	}
	var system corev1.Namespace
	if err := cluster.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); err != nil {
		return "", fmt.Errorf("identify the cluster (or set --cluster-id): %w", err)
	}
	return string(system.UID), nil
}
