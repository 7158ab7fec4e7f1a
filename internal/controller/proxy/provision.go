// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy

import (
	"cmp"
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// outcome is how an object's fleet stands after a pass.
type outcome struct {
	// err is a verdict, Ready included, or a fault.
	err      error
	fleet    *fleet.Fleet
	warnings verdict.Warnings
}

// provision runs an object's fleet. If hold is not nil, it only looks at the fleet, and hold is the outcome.
func provision(ctx context.Context, c kube.Client, fleets *fleet.Engine, obj client.Object, spec fleet.Spec, hold error) outcome {
	if hold == nil {
		hold = c.SetFinalizer(ctx, obj, proxyv1alpha1.Finalizer, true)
	}
	var out outcome
	if hold != nil {
		out.fleet, out.err = fleets.Observe(ctx, spec.Owner)
	} else {
		out.fleet, out.err = fleets.Sync(ctx, spec)
	}
	out.err, out.warnings = cmp.Or(hold, out.err), fleets.Warnings(ctx, out.fleet, spec.Role)

	// Events expire, so what limits a working fleet is in its condition too.
	if v := verdict.Of(out.err); v.IsReady() {
		for _, warning := range out.warnings {
			v.Message += ". Note: " + warning.Message
		}
		out.err = v
	}
	return out
}

// release removes an object's fleet, if it has or may have one. obj is nil if the object is already gone. It returns
// nil once nothing is left but the finalizer.
func release(ctx context.Context, fleets *fleet.Engine, owner workload.Owner, obj client.Object) error {
	exists, err := fleets.HasTrace(ctx, owner)
	if err != nil {
		return err
	}
	if exists || (obj != nil && provisioned(obj)) {
		return fleets.Release(ctx, owner)
	}
	return nil
}

func provisioned(obj client.Object) bool {
	return controllerutil.ContainsFinalizer(obj, proxyv1alpha1.Finalizer)
}
