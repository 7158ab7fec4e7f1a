// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package rig

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Heartbeat reports a Node that has no kubelet as ready, with an external address. The Node stays ready for
// most of a minute.
func (r *Rig) Heartbeat(ctx context.Context, node, externalIP string) error {
	patch, err := json.Marshal(map[string]corev1.NodeStatus{"status": {
		Addresses:  []corev1.NodeAddress{{Type: corev1.NodeExternalIP, Address: externalIP}},
		Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: metav1.Now()}},
	}})
	if err != nil {
		return err
	}
	return r.Client.Status().Patch(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node}}, client.RawPatch(types.MergePatchType, patch))
}
