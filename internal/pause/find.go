// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package pause

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/internal/upstream"
)

// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create

// ErrUnreviewed means that a Deployment looks like Tailscale's own operator, and that its rights could not be checked.
var ErrUnreviewed = errors.New("cannot tell whether it is Tailscale's own operator")

// FindUpstream returns the Deployment of Tailscale's own operator, or nil. It is for a client with no cache.
func FindUpstream(ctx context.Context, c client.Client, proxyNamespace string) (*appsv1.Deployment, error) {
	var deployments appsv1.DeploymentList
	if err := c.List(ctx, &deployments, client.MatchingFields{"metadata.name": upstream.DeploymentName}); err != nil {
		return nil, fmt.Errorf("look for another operator: %w", err)
	}
	var unreviewed error
	theirs := pickUpstream(deployments.Items, proxyNamespace, func(deployment *appsv1.Deployment) bool {
		allowed, err := mayUpdateServices(ctx, c, accountOf(deployment))
		if err != nil {
			unreviewed = fmt.Errorf("found Deployment %q, but %w: %w", client.ObjectKeyFromObject(deployment), ErrUnreviewed, err)
		}
		return allowed
	})
	if theirs != nil {
		return theirs, nil
	}
	return nil, unreviewed
}

// pickUpstream returns the Deployment of Tailscale's own operator, or nil. Of several, it returns one that runs.
//
// Any tenant can create a Deployment that looks like it. So one counts only if it is in the proxies' namespace, or if
// privileged confirms that it has rights which only a cluster admin can grant.
func pickUpstream(deployments []appsv1.Deployment, proxyNamespace string, privileged func(*appsv1.Deployment) bool) *appsv1.Deployment {
	var theirs *appsv1.Deployment
	for i := range deployments {
		deployment := &deployments[i]
		if upstream.Container(deployment) == nil || (theirs != nil && !upstream.Runs(deployment)) {
			continue
		}
		if deployment.Namespace == proxyNamespace || privileged(deployment) {
			theirs = deployment
		}
	}
	return theirs
}

func accountOf(deployment *appsv1.Deployment) types.NamespacedName {
	return types.NamespacedName{Namespace: deployment.Namespace, Name: cmp.Or(deployment.Spec.Template.Spec.ServiceAccountName, "default")}
}

// mayUpdateServices asks the API server whether a ServiceAccount may update Services in all namespaces.
func mayUpdateServices(ctx context.Context, c client.Writer, account types.NamespacedName) (bool, error) {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:               "system:serviceaccount:" + account.Namespace + ":" + account.Name,
		Groups:             []string{"system:serviceaccounts", "system:serviceaccounts:" + account.Namespace, "system:authenticated"},
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "update", Resource: "services"},
	}}
	if err := c.Create(ctx, review); err != nil {
		return false, fmt.Errorf("review the rights of ServiceAccount %q: %w", account, err)
	}
	return review.Status.Allowed, nil
}
