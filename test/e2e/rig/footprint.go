// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package rig

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/test/sandbox"
)

// childKinds is what may be made in the proxies' namespace, by the operator or by Kubernetes on its behalf.
var childKinds = []metav1.TypeMeta{
	{APIVersion: "v1", Kind: "ConfigMap"},
	{APIVersion: "v1", Kind: "Pod"},
	{APIVersion: "v1", Kind: "Secret"},
	{APIVersion: "v1", Kind: "Service"},
	{APIVersion: "v1", Kind: "ServiceAccount"},
	{APIVersion: "apps/v1", Kind: "ControllerRevision"},
	{APIVersion: "apps/v1", Kind: "Deployment"},
	{APIVersion: "apps/v1", Kind: "StatefulSet"},
	{APIVersion: "discovery.k8s.io/v1", Kind: "EndpointSlice"},
	{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"},
	{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "Role"},
	{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "RoleBinding"},
}

// Footprint is every device, Tailscale Service and usable auth key on the tailnet, and every object in the proxies'
// namespace, whatever its labels, other than retired certificates. Each entry is a kind and a name, such as
// "device laptop.sandbox.ts.net", "service shop.sandbox.ts.net", "key k12" or "Secret ts-web-0".
type Footprint = sets.Set[string]

// Footprint returns what there is now.
func (r *Rig) Footprint(ctx context.Context) (Footprint, error) {
	footprint, api := Footprint{}, r.Sandbox.AdminAPI()
	devices, err := api.Devices().List(ctx)
	if err != nil {
		return nil, fmt.Errorf("list devices: %w", err)
	}
	for _, device := range devices {
		footprint.Insert("device " + device.Name)
	}
	services, err := api.Services().List(ctx)
	if err != nil {
		return nil, fmt.Errorf("list Tailscale Services: %w", err)
	}
	for _, service := range services {
		footprint.Insert("service " + strings.TrimPrefix(service.Name, "svc:") + "." + sandbox.Domain)
	}
	keys, err := api.Keys().List(ctx, true)
	if err != nil {
		return nil, fmt.Errorf("list auth keys: %w", err)
	}
	for _, key := range keys {
		footprint.Insert("key " + key.ID)
	}
	for _, kind := range childKinds {
		list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: kind.APIVersion, Kind: kind.Kind + "List"}}
		if err := r.Client.List(ctx, list, client.InNamespace(ProxyNamespace)); err != nil {
			return nil, err
		}
		for _, item := range list.Items {
			if kind.Kind != "Secret" || !Retired(item.ObjectMeta) {
				footprint.Insert(kind.Kind + " " + item.Name)
			}
		}
	}
	return footprint, nil
}

// Retired reports whether a Secret is a certificate that nothing uses, which is kept for --certificate-retention.
func Retired(secret metav1.ObjectMeta) bool {
	return secret.Labels["tailscale.com/secret-type"] == "certs" && metav1.HasAnnotation(secret, "ha-ingress.tailscale.com/unused-since")
}

// AddedSince returns, in order, what there is now that an earlier footprint lacks.
func (r *Rig) AddedSince(ctx context.Context, before Footprint) ([]string, error) {
	now, err := r.Footprint(ctx)
	return sets.List(now.Difference(before)), err
}
