// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/gateway"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
)

// policiesAhead has the AccessPolicies that the API server has shown before the cache did. The watches of two kinds keep no
// order, so a route that was applied after its policy could otherwise be served without it.
type policiesAhead map[gateway.Key]client.Object

// catchUp reads the policies that a translator does not know, and reports whether it has to translate again.
func (ahead policiesAhead) catchUp(ctx context.Context, live client.Reader, translator *gateway.Translator) (changed bool, err error) {
	kind := &metav1.PartialObjectMetadataList{}
	kind.SetGroupVersionKind(haingressv1alpha1.GroupVersion.WithKind("AccessPolicyList"))
	policies, err := kube.Items(ctx, live, kind)
	if err != nil {
		return false, fmt.Errorf("look for new AccessPolicies: %w", err)
	}

	// The cache may never hear of one that was soon deleted.
	for key, known := range ahead {
		if !slices.ContainsFunc(policies, func(policy client.Object) bool { return policy.GetUID() == known.GetUID() }) {
			delete(ahead, key)
			changed = translator.Invalidate(key) || changed
		}
	}
	for _, policy := range slices.DeleteFunc(policies, translator.Knows) {
		whole, err := get(ctx, live, client.ObjectKeyFromObject(policy), &haingressv1alpha1.AccessPolicy{})
		if err != nil {
			return changed, err
		}
		if key := gateway.KeyOf(gateway.KindAccessPolicy, policy); whole != nil {
			ahead[key], changed = whole, translator.Invalidate(key) || changed
		}
	}
	return changed, nil
}

// over returns the cached policies of a namespace, or of all, with those that are ahead in their place.
func (ahead policiesAhead) over(cached []client.Object, namespace string) []client.Object {
	all := slices.DeleteFunc(cached, func(policy client.Object) bool { return ahead[gateway.KeyOf(gateway.KindAccessPolicy, policy)] != nil })
	for key, policy := range ahead {
		if namespace == "" || namespace == key.Namespace {
			all = append(all, policy)
		}
	}
	return all
}
