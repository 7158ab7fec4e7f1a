// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package garbage

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"
)

// builtIn lists the built-in resources that are collected. All of tailscale.com and its subgroups are too.
var builtIn = map[string][]string{
	"":                          {"pods", "secrets", "configmaps", "services", "serviceaccounts"},
	"apps":                      {"statefulsets", "deployments"},
	"discovery.k8s.io":          {"endpointslices"},
	"gateway.networking.k8s.io": {"gateways"},
	"networking.k8s.io":         {"ingresses", "networkpolicies"},
	"policy":                    {"poddisruptionbudgets"},
	"rbac.authorization.k8s.io": {"roles", "rolebindings"},
}

type watchedKind struct {
	resource   schema.GroupVersionResource
	namespaced bool
	informer   cache.SharedIndexInformer
}

// watchKinds sets up an informer for each collected kind that the server has now.
func watchKinds(
	server discovery.DiscoveryInterface, factory metadatainformer.SharedInformerFactory,
) (map[schema.GroupKind]watchedKind, error) {
	lists, err := server.ServerPreferredResources()
	if err != nil {
		return nil, fmt.Errorf("discovering kinds: %w", err)
	}
	kinds := map[schema.GroupKind]watchedKind{}
	for _, list := range lists {
		version, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			return nil, err
		}
		custom := strings.HasSuffix("."+version.Group, ".tailscale.com")
		for _, served := range list.APIResources {
			if custom || slices.Contains(builtIn[version.Group], served.Name) {
				resource := version.WithResource(served.Name)
				kinds[version.WithKind(served.Kind).GroupKind()] = watchedKind{
					resource:   resource,
					namespaced: served.Namespaced,
					informer:   factory.ForResource(resource).Informer(),
				}
			}
		}
	}
	return kinds, nil
}
