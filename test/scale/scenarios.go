// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package scale

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
)

// Step is something whose cost is measured.
type Step string

// The steps, by scenario.
const (
	CreateIngresses Step = "create Ingresses"
	AddIngress      Step = "add one more"
	TouchState      Step = "touch a state Secret"
	Restart         Step = "restart"
	DeleteIngresses Step = "delete all"

	CreateUnserved Step = "create Ingresses with no operator"

	CreateEgress Step = "create egress Services"

	CreateSingles  Step = "create single proxies"
	RestartSingles Step = "restart with single proxies"

	StartAmongBystanders Step = "start among unrelated Services"
)

// BystandersPerObject is how many unrelated Services and EndpointSlices there are for each of N.
const BystandersPerObject = 10

// Results holds the cost of each step that was run.
type Results map[Step]Cost

// Scenario is some steps that share a cluster.
type Scenario struct {
	Name string
	// Limit is the most objects that it is worth playing with. Zero means any number.
	Limit int
	play  func(ctx context.Context, r *run) error
}

// The scenarios.
var (
	Ingress    = Scenario{Name: "ingress", play: playIngress}
	Floor      = Scenario{Name: "floor", play: playFloor}
	Egress     = Scenario{Name: "egress", play: playEgress}
	Singles    = Scenario{Name: "singles", play: playSingles}
	Bystanders = Scenario{Name: "bystanders", Limit: 500, play: playBystanders}
)

// run is one scenario being played with n objects.
type run struct {
	*stage
	n       int
	results Results
}

// Run plays the scenario with n objects, on a cluster of its own. On failure it returns the steps that were finished.
func (s Scenario) Run(ctx context.Context, options Options, n int) (Results, error) {
	results := Results{}
	return results, withStage(ctx, options, func(ctx context.Context, st *stage) error { return s.play(ctx, &run{st, n, results}) })
}

func playIngress(ctx context.Context, r *run) error {
	web := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: backend}, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}},
	}
	if err := errors.Join(r.Client.Create(ctx, web), r.Client.Create(ctx, readyEndpoints(backend)), r.startGroup(ctx, proxyv1alpha1.ProxyGroupIngress)); err != nil {
		return err
	}
	total := r.n
	addOne := func(ctx context.Context) error {
		total++
		return r.create(groupIngresses, total-1, total)(ctx)
	}
	return r.play(ctx,
		move{CreateIngresses, r.measure, r.create(groupIngresses, 0, r.n)},
		move{AddIngress, r.measureTypical, addOne},
		move{TouchState, r.measureTypical, r.touchState},
		move{Restart, r.measureTypical, r.restart},
		move{DeleteIngresses, r.measure, r.deleteIngresses},
	)
}

// playFloor times what no operator can make faster: the API server taking the Ingresses, with no webhook to call.
func playFloor(ctx context.Context, r *run) error {
	err := errors.Join(r.StopManager(), r.Client.DeleteAllOf(ctx, &admissionregistrationv1.ValidatingWebhookConfiguration{}),
		r.Client.DeleteAllOf(ctx, &admissionregistrationv1.MutatingWebhookConfiguration{}))
	if err != nil {
		return err
	}
	unserved, start := groupIngresses, time.Now()
	unserved.works = func(client.Object) bool { return true }
	if err := r.create(unserved, 0, r.n)(ctx); err != nil {
		return err
	}
	r.results[CreateUnserved] = Cost{Time: time.Since(start)}
	return nil
}

func playEgress(ctx context.Context, r *run) error {
	if err := r.startGroup(ctx, proxyv1alpha1.ProxyGroupEgress); err != nil {
		return err
	}
	return r.play(ctx, move{CreateEgress, r.measure, r.create(egressServices, 0, r.n)})
}

func playSingles(ctx context.Context, r *run) error {
	for i := range r.n {
		if err := r.Client.Create(ctx, readyEndpoints(singleProxies.object(i).GetName())); err != nil {
			return err
		}
	}
	return r.play(ctx, move{CreateSingles, r.measure, r.create(singleProxies, 0, r.n)}, move{RestartSingles, r.measure, r.restart})
}

func playBystanders(ctx context.Context, r *run) error {
	if err := r.StopManager(); err != nil {
		return err
	}
	var objects []client.Object
	for i := range r.n * BystandersPerObject {
		objects = append(objects, bystander(i)...)
	}
	if err := kube.All(objects, func(obj client.Object) error { return r.Client.Create(ctx, obj) }); err != nil {
		return err
	}
	if err := r.StartManager(); err != nil {
		return err
	}
	return r.play(ctx, move{StartAmongBystanders, r.measure, func(context.Context) error { return nil }})
}

// move is a step, how it is measured, and what it does.
type move struct {
	step    Step
	measure func(context.Context, func(context.Context) error) (Cost, error)
	do      func(context.Context) error
}

func (r *run) play(ctx context.Context, moves ...move) error {
	for _, m := range moves {
		cost, err := m.measure(ctx, m.do)
		if err != nil {
			return fmt.Errorf("%s: %w", m.step, err)
		}
		r.results[m.step] = cost
	}
	return nil
}

// startGroup returns once a two-replica group is ready and the operator is quiet. Until ctx ends, the group's volumes
// are refreshed every second. Kubelet takes a minute or more, which only the peer would have to wait for.
func (r *run) startGroup(ctx context.Context, groupType proxyv1alpha1.ProxyGroupType) error {
	go wait.UntilWithContext(ctx, func(context.Context) { _ = r.Proxies.RefreshVolumes(group) }, time.Second) // fails while there is no Pod
	pg := &compatv1alpha1.ProxyGroup{ObjectMeta: metav1.ObjectMeta{Name: group}, Spec: proxyv1alpha1.ProxyGroupSpec{Type: groupType}}
	_, err := r.measure(ctx, func(ctx context.Context) error {
		if err := r.Client.Create(ctx, pg); err != nil {
			return err
		}
		return await(ctx, func(ctx context.Context) (bool, error) {
			err := r.Client.Get(ctx, client.ObjectKeyFromObject(pg), pg)
			return apimeta.IsStatusConditionTrue(pg.Status.Conditions, proxyv1alpha1.ConditionProxyGroupReady), err
		})
	})
	return err
}

// create makes the objects numbered from up to to, one after the other as kubectl does, and waits until all work.
func (r *run) create(kind workload, from, to int) func(context.Context) error {
	return func(ctx context.Context) error {
		for i := from; i < to; i++ {
			if err := r.Client.Create(ctx, kind.object(i)); err != nil {
				return err
			}
		}
		return r.awaitAll(ctx, kind, func(all []client.Object) bool {
			return len(all) == to && !slices.ContainsFunc(all, func(obj client.Object) bool { return !kind.works(obj) })
		})
	}
}

func (r *run) awaitAll(ctx context.Context, kind workload, done func([]client.Object) bool) error {
	// The interval grows with the list, so that looking takes the same share of the machine at any size.
	return wait.PollUntilContextCancel(ctx, pollInterval+time.Duration(r.n)*100*time.Microsecond, true, func(ctx context.Context) (bool, error) {
		all, err := kube.Items(ctx, r.users, kind.list, client.UnsafeDisableDeepCopy)
		return done(all), err
	})
}

// touchState changes a key of a replica's state that no operator reads, as tailscaled often does.
func (r *run) touchState(ctx context.Context) error {
	patch := fmt.Appendf(nil, `{"stringData": {"_irrelevant": %q}}`, time.Now())
	return r.Client.Patch(ctx, &corev1.Secret{ObjectMeta: fixture.InProxyNamespace(group + "-0")}, client.RawPatch(types.MergePatchType, patch))
}

func (r *run) restart(context.Context) error {
	if err := r.StopManager(); err != nil {
		return err
	}
	return r.StartManager()
}

func (r *run) deleteIngresses(ctx context.Context) error {
	// After a minute the API server answers with a time-out, or just resets the stream. Asked again, it takes up the rest.
	err := retry.OnError(wait.Backoff{Steps: 10}, func(error) bool { return ctx.Err() == nil }, func() error {
		return r.Client.DeleteAllOf(ctx, &networkingv1.Ingress{}, client.InNamespace(namespace))
	})
	if err != nil {
		return err
	}
	if err := r.awaitAll(ctx, groupIngresses, func(all []client.Object) bool { return len(all) == 0 }); err != nil {
		return err
	}
	if left := len(r.Tailnet.Services()); left > 0 {
		return fmt.Errorf("the Ingresses are gone, but %d Tailscale Services are left", left)
	}
	return nil
}
