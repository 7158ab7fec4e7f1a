// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package uninstall

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/kinds"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// NotDrainedError means that objects are on the tailnet, and that no operator runs to take them off.
type NotDrainedError struct {
	// Left names those objects.
	Left []string
}

func (e *NotDrainedError) Error() string {
	return fmt.Sprintf("%d objects are left; start or install the operator first, or leave them on the tailnet with --keep-devices", len(e.Left))
}

// checkDrained returns a NotDrainedError if an object has one of our finalizers, or if a proxy or its state exists.
func (p *Plan) checkDrained(ctx context.Context) error {
	left, err := p.held(ctx)
	if err != nil {
		return err
	}
	// Without the Deployment, the proxies' namespace may be only a guess.
	var scope client.InNamespace
	if p.deployment != nil {
		scope = client.InNamespace(p.proxyNamespace)
	}
	for kind, labels := range map[schema.GroupVersionKind]client.MatchingLabels{
		appsv1.SchemeGroupVersion.WithKind("StatefulSet"): {workload.LabelManagedBy: workload.ManagedBy},
		corev1.SchemeGroupVersion.WithKind("Secret"):      {workload.LabelManagedBy: workload.ManagedBy, workload.LabelSecretType: string(workload.StateSecret)},
	} {
		generated, err := p.list(ctx, kind, scope, labels)
		if err != nil {
			return err
		}
		left = append(left, generated...)
	}
	if len(left) == 0 {
		return nil
	}
	names := make([]string, len(left))
	for i, obj := range left {
		names[i] = p.client.Describe(obj)
	}
	slices.Sort(names)
	return &NotDrainedError{Left: slices.Compact(names)}
}

// isOurFinalizer relies on each of our API groups being tailscale.com or a subdomain of it.
func isOurFinalizer(name string) bool {
	return name == compatv1alpha1.Finalizer || strings.HasSuffix(name, "."+compatv1alpha1.Finalizer)
}

// held returns the objects that have one of our finalizers.
func (p *Plan) held(ctx context.Context) ([]client.Object, error) {
	candidates := kinds.All()
	for _, kind := range kinds.Mirrored() {
		candidates = append(candidates, kind.Original())
	}
	var held []client.Object
	for _, kind := range candidates {
		objects, err := p.list(ctx, kind.GroupVersionKind)
		if err != nil {
			return nil, err
		}
		held = append(held, slices.DeleteFunc(objects, func(obj client.Object) bool { return !slices.ContainsFunc(obj.GetFinalizers(), isOurFinalizer) })...)
	}
	return held, nil
}

// releaseFinalizers removes our finalizers, so that objects can be deleted while there is no operator.
func (p *Plan) releaseFinalizers(ctx context.Context) error {
	held, err := p.held(ctx)
	if err != nil {
		return err
	}
	for _, obj := range held {
		err := p.client.Edit(ctx, obj, func() { obj.SetFinalizers(slices.DeleteFunc(obj.GetFinalizers(), isOurFinalizer)) })
		if err != nil {
			return err
		}
	}
	return nil
}
