// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package install

import (
	"context"
	"fmt"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// BindingName is the ClusterRoleBinding that gives the operator its rights.
const BindingName = "tailnet-operator-manager-rolebinding"

// Binding returns the operator's ClusterRoleBinding and the namespace of the ServiceAccount that it binds, or nil and
// "" if there is none. It is a safe way to find the operator, because a tenant can create a look-alike Deployment but
// not a ClusterRoleBinding.
func Binding(ctx context.Context, from client.Reader) (binding *rbacv1.ClusterRoleBinding, namespace string, err error) {
	binding = &rbacv1.ClusterRoleBinding{}
	if err := from.Get(ctx, client.ObjectKey{Name: BindingName}, binding); client.IgnoreNotFound(err) != nil {
		return nil, "", fmt.Errorf("look for the operator: %w", err)
	} else if err != nil {
		return nil, "", nil
	}
	for _, subject := range binding.Subjects {
		if subject.Kind == rbacv1.ServiceAccountKind {
			return binding, subject.Namespace, nil
		}
	}
	return binding, "", nil
}
