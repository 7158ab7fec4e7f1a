// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// +kubebuilder:rbac:groups=apps,resources=deployments,resourceNames=operator,verbs=list;watch

const (
	// rivalDeployment is what Tailscale's own operator calls its Deployment, in whichever namespace.
	rivalDeployment = "operator"
	rivalRetry      = 3 * time.Second
)

// UnlessRival holds back a controller of a kind while Tailscale's own operator runs: both would act on the same
// annotations. It says so by an Event, because the two would also fight over status; with a nil kind it says nothing.
func UnlessRival(mgr manager.Manager, kind client.Object, events *Announcer, pass Pass) (Pass, error) {
	if _, err := mgr.GetCache().GetInformer(context.Background(), &appsv1.Deployment{}); err != nil {
		return nil, fmt.Errorf("watch for another operator: %w", err)
	}
	cached := mgr.GetClient()
	return func(ctx context.Context, request reconcile.Request) error {
		var deployments appsv1.DeploymentList
		if err := cached.List(ctx, &deployments, client.UnsafeDisableDeepCopy); err != nil {
			return fmt.Errorf("look for another operator: %w", err)
		}
		i := slices.IndexFunc(deployments.Items, isRunningRival)
		if i < 0 {
			if events != nil {
				events.census.retract(request.NamespacedName, meta.ReasonRivalOperator)
			}
			return pass(ctx, request)
		}
		held := verdict.Stall(meta.ReasonRivalOperator,
			"Tailscale's own operator is running as Deployment %q, so tailnet-operator changes nothing; scale that to zero to hand over",
			client.ObjectKeyFromObject(&deployments.Items[i])).Retry(rivalRetry)
		if kind == nil {
			return held
		}
		if obj := kind.DeepCopyObject().(client.Object); cached.Get(ctx, request.NamespacedName, obj) == nil {
			events.Announce(ctx, obj, held, nil)
		}
		return held
	}, nil
}

func isRunningRival(deployment appsv1.Deployment) bool {
	running := ptr.Deref(deployment.Spec.Replicas, 1) > 0 || deployment.Status.Replicas > 0
	return running && deployment.Name == rivalDeployment &&
		slices.ContainsFunc(deployment.Spec.Template.Spec.Containers, func(container corev1.Container) bool {
			// A mirrored image may have any name, but the chart always sets this variable.
			return strings.Contains(container.Image, "tailscale/k8s-operator") ||
				slices.ContainsFunc(container.Env, func(env corev1.EnvVar) bool { return env.Name == "OPERATOR_INITIAL_TAGS" })
		})
}
