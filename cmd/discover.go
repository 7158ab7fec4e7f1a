// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/internal/install"
)

// +kubebuilder:rbac:groups="",resources=namespaces,resourceNames=kube-system,verbs=get
// +kubebuilder:rbac:groups="",namespace=tailnet-operator-system,resources=pods,verbs=get

// defaultImage stands for the operator's own when it runs outside a Pod.
const defaultImage = "ghcr.io/tailnet-operator/tailnet-operator:latest"

// discover fills in the settings whose defaults come from the cluster.
func (s *settings) discover(ctx context.Context, cluster client.Reader) error {
	var err error
	// An install that sets --cluster-id has never needed the right to read kube-system.
	if s.fleet.ClusterUID, err = install.IdentifyCluster(ctx, cluster, ""); err != nil && (s.fleet.ClusterID == "" || !apierrors.IsForbidden(err)) {
		return err
	}
	s.fleet.ClusterID, s.fleet.ClusterUID = cmp.Or(s.fleet.ClusterID, s.fleet.ClusterUID), cmp.Or(s.fleet.ClusterUID, s.fleet.ClusterID)
	if name := os.Getenv("POD_NAME"); s.nameserverImage == "" && name != "" {
		var self corev1.Pod
		if err := cluster.Get(ctx, client.ObjectKey{Namespace: s.namespace, Name: name}, &self); err != nil {
			return fmt.Errorf("find the operator's own image (or set --nameserver-image): %w", err)
		}
		for _, container := range self.Spec.Containers {
			if container.Name == "manager" {
				s.nameserverImage = container.Image
			}
		}
	}
	s.nameserverImage = cmp.Or(s.nameserverImage, defaultImage)
	return nil
}
