// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package intent

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/utils/ptr"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/names"
)

// Replicas returns the size that a group asks for.
func Replicas(group *proxyv1alpha1.ProxyGroup) int32 {
	return ptr.Deref(group.Spec.Replicas, proxyv1alpha1.DefaultGroupReplicas)
}

// ReplicaHostname returns the hostname of one replica of a group.
func ReplicaHostname(group *proxyv1alpha1.ProxyGroup, ordinal int32) string {
	return names.Hostname(fmt.Sprintf("%s-%d", cmp.Or(group.Spec.HostnamePrefix, group.Name), ordinal))
}

// Tags returns the tags of a spec as the tailnet spells them.
func Tags(tags []proxyv1alpha1.Tag) []string {
	var plain []string
	for _, tag := range tags {
		plain = append(plain, strings.ToLower(string(tag)))
	}
	return distinct(plain)
}

// RouterOf returns the settings of a group's router, or nil if it runs none. group may be nil.
func RouterOf(group *proxyv1alpha1.ProxyGroup) *proxyv1alpha1.Router {
	if group == nil || group.Spec.Type != proxyv1alpha1.ProxyGroupIngress {
		return nil
	}
	return group.Spec.Router
}
