// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package rig

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// SandboxOverlay is what the sandbox installs, relative to the top of the repository.
const SandboxOverlay = "test/sandbox/overlay"

// Reinstall deploys another overlay with the image that is running, and returns once the earlier operator has ended.
func (r *Rig) Reinstall(ctx context.Context, overlay string) error {
	var operator appsv1.Deployment
	if err := r.Client.Get(ctx, client.ObjectKey{Namespace: OperatorNamespace, Name: OperatorDeployment}, &operator); err != nil {
		return err
	}
	deploy := r.Cluster.Command(ctx, "hack/deploy.sh", overlay, operator.Spec.Template.Spec.Containers[0].Image)
	deploy.Dir = r.Sandbox.Root()
	if output, err := deploy.CombinedOutput(); err != nil {
		return fmt.Errorf("deploy %s: %w\n%s", overlay, err, output)
	}
	return Await(ctx, r.OperatorSettled)
}

// Undeploy runs what `make undeploy` does, with extra variables ("NAME=value"), and returns what that printed.
func (r *Rig) Undeploy(ctx context.Context, env ...string) (string, error) {
	undeploy := r.Cluster.Command(ctx, "env", append(env, "hack/undeploy.sh", SandboxOverlay)...)
	undeploy.Dir = r.Sandbox.Root()
	output, err := undeploy.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("undeploy: %w\n%s", err, output)
	}
	return string(output), err
}
