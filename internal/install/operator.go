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

// Operator is the installed operator. If none is installed, its methods return the default settings.
type Operator struct {
	// Deployment is nil if the operator is not installed.
	Deployment *appsv1.Deployment
}

// Find looks for the operator's Deployment. If the caller may read the operator's ClusterRoleBinding, Find looks only
// in the namespace that the binding names. Otherwise it looks in all namespaces.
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

// Running returns an error unless a Pod of the operator is ready.
func (o Operator) Running() error {
	switch {
	case o.Deployment == nil:
		return verdict.Stall(meta.ReasonNoReplicas, "tailnet-operator is not installed in this cluster; install it, or check the kubeconfig's context")
	case o.Deployment.Status.ReadyReplicas == 0:
		return verdict.Stall(meta.ReasonNoReplicas, "no Pod of the operator is ready; `kubectl -n %s describe pods` says why", o.Namespace())
	}
	return nil
}

// Namespace returns the operator's namespace.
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

// Intent returns the settings that decide which Services and Ingresses the operator serves.
func (o Operator) Intent() intent.Options {
	claims, _ := strconv.ParseBool(o.Get(DefaultLoadBalancer)) // With a bad value, the operator does not start.
	gateways, _ := strconv.ParseBool(o.Get(GatewayAPI))
	return intent.Options{IngressClass: o.Get(IngressClass), DefaultLoadBalancer: claims, GatewayAPI: gateways}
}

// TagsOrDefault returns the tags that a device or a Tailscale Service asks for, or the operator's default
// tags if it asks for none.
func (o Operator) TagsOrDefault(asked []string) []string {
	if len(asked) == 0 {
		asked, _ = intent.ParseTags(o.Get(ProxyTags)) // With a bad value, the operator does not start.
	}
	return asked
}

// Tailnet returns the operator's connection settings for the named Tailnet, or for the
// default tailnet if name is empty.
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

// IdentifyCluster returns the cluster's ID: value, which is that of
// --cluster-id, or if it is empty the UID of kube-system.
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
