// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package rig

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// OperatorPods returns the operator's Pods, terminating ones included.
func (r *Rig) OperatorPods(ctx context.Context) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := r.Client.List(ctx, &pods, client.InNamespace(OperatorNamespace), client.MatchingLabels{"control-plane": "controller-manager"})
	return pods.Items, err
}

// Leader returns the Pod that the Lease names.
func (r *Rig) Leader(ctx context.Context) (*corev1.Pod, error) {
	var lease coordinationv1.Lease
	if err := r.Client.Get(ctx, client.ObjectKey{Namespace: OperatorNamespace, Name: "tailnet-operator.tailscale.com"}, &lease); err != nil {
		return nil, err
	}
	name, _, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_")
	pods, err := r.OperatorPods(ctx)
	if i := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Name == name }); i >= 0 {
		return &pods[i], nil
	}
	return nil, cmp.Or(err, fmt.Errorf("the Lease names %q, which is no Pod of the operator", name))
}

// OperatorSettled fails unless the operator has only up-to-date Pods, all of them ready, and one of them is the
// leader.
func (r *Rig) OperatorSettled(ctx context.Context) error {
	var operator appsv1.Deployment
	if err := r.Client.Get(ctx, client.ObjectKey{Namespace: OperatorNamespace, Name: OperatorDeployment}, &operator); err != nil {
		return err
	}
	pods, err := r.OperatorPods(ctx)
	if err != nil {
		return err
	}
	wanted, status := *operator.Spec.Replicas, operator.Status
	if status.ObservedGeneration != operator.Generation || status.UpdatedReplicas != wanted || status.ReadyReplicas != wanted || len(pods) != int(wanted) {
		return fmt.Errorf("the operator has %d Pods, %d up to date and %d ready, not %d", len(pods), status.UpdatedReplicas, status.ReadyReplicas, wanted)
	}
	_, err = r.Leader(ctx)
	return err
}

// KillOperator sends SIGKILL to the manager in a Pod, so that it cannot release its Lease. Its container then
// restarts.
func (r *Rig) KillOperator(ctx context.Context, pod *corev1.Pod) error {
	return r.Cluster.KillContainer(ctx, pod.Status.ContainerStatuses[0].ContainerID)
}
