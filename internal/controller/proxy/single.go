// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy

import (
	"cmp"
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// Singles gives an object a proxy of its own: a fleet of one. The Service and Ingress controllers share it.
type Singles struct {
	Client        kube.Client
	Fleets        *fleet.Engine
	Intent        intent.Options
	ClusterDomain string
}

// outcome is how an object's proxy stands after a pass.
type outcome struct {
	// err is a verdict, Ready included, or a fault.
	err error
	// exists is set once the proxy has a StatefulSet.
	exists bool
	// serving is the report of the proxy, if traffic flows through it. That may be so although err is not Ready,
	// for example while a bad edit is being held back.
	serving  *proxyconfig.Report
	warnings verdict.Warnings
}

// singleSpec returns the fleet for an object.
func singleSpec(owner workload.Owner, obj client.Object, want intent.Proxy, role workload.Role) fleet.Spec {
	return fleet.Spec{
		Owner:    owner,
		OwnerUID: obj.GetUID(),
		Role:     role,
		Replicas: 1,
		Hostname: func(int32) string { return want.Hostname },
		Tags:     want.Tags,
		Class:    want.Class,
	}
}

// noGroups refuses an object that asks for a ProxyGroup.
func noGroups(want intent.Proxy) error {
	if want.Group == "" {
		return nil
	}
	return verdict.Stall(meta.ReasonInvalid, "this version has no ProxyGroups; remove %s", intent.KeyProxyGroup)
}

// provision runs an object's proxy. If hold is not nil, it only looks at the proxy, and hold is the outcome.
func (s Singles) provision(ctx context.Context, obj client.Object, spec fleet.Spec, hold error) outcome {
	if hold == nil {
		hold = s.Client.SetFinalizer(ctx, obj, proxyv1alpha1.Finalizer, true)
	}
	var seen *fleet.Fleet
	var err error
	if hold != nil {
		seen, err = s.Fleets.Observe(ctx, spec.Owner)
	} else {
		seen, err = s.Fleets.Sync(ctx, spec)
	}

	out := outcome{err: cmp.Or(hold, err), exists: seen.StatefulSet != nil, warnings: s.Fleets.Warnings(ctx, seen, spec.Role)}
	if len(seen.Replicas) > 0 && seen.Replicas[0].Up() {
		out.serving = &seen.Replicas[0].Report
	}
	if v := verdict.Of(out.err); v.IsReady() {
		// Only a load balancer has a field for these, so the message carries them too.
		out.err = verdict.OK(meta.ReasonServing, "on the tailnet as %s %v", out.serving.FQDN, out.serving.IPs).Retry(v.RetryAfter)
	}
	return out
}

// release removes an object's proxy, if it has or may have one. obj is nil if the object is already gone. It returns
// nil once nothing is left but the finalizer.
func (s Singles) release(ctx context.Context, owner workload.Owner, obj client.Object) error {
	seen, err := s.Fleets.Observe(ctx, owner)
	if err != nil {
		return err
	}
	if seen.Exists() || (obj != nil && controllerutil.ContainsFinalizer(obj, proxyv1alpha1.Finalizer)) {
		return s.Fleets.Release(ctx, owner)
	}
	return nil
}
