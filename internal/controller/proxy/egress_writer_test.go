// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy

import (
	"context"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/egress"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// A real API server would not let a test backdate a deletion.
func TestOnlyAPodThatOutlastsItsShutdownIsAbandoned(t *testing.T) {
	const grace = 6 * time.Minute
	stopping := func(name string, since time.Duration) *fleet.Replica {
		return &fleet.Replica{Pod: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
			Name: name, DeletionTimestamp: new(metav1.NewTime(time.Now().Add(grace - since))), DeletionGracePeriodSeconds: new(int64(grace.Seconds())),
		}}}
	}
	gracePeriods := map[string]*int64{}
	cluster := fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
		Delete: func(_ context.Context, _ client.WithWatch, pod client.Object, opts ...client.DeleteOption) error {
			gracePeriods[pod.GetName()] = new(client.DeleteOptions).ApplyOptions(opts).GracePeriodSeconds
			return nil
		},
	}).Build()
	writer := egressWriter{EgressGroups: &EgressGroups{Client: owned.Uncached(cluster)}}

	retry, err := writer.abandonStuck(t.Context(), &fleet.Observed{Replicas: []*fleet.Replica{
		{}, {Pod: &corev1.Pod{}}, stopping("draining", 5*time.Second), stopping("stuck", 46*time.Second),
	}})
	g := NewWithT(t)
	g.Expect(gracePeriods).To(Equal(map[string]*int64{"stuck": new(int64(0))}))
	g.Expect(retry, err).To(And(BeNumerically(">", 0), BeNumerically("<=", 40*time.Second)))
}

func TestANewReplicaWaitsBeforeItSharesTheTrafficOfOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		owner := workload.GroupOwner("out")
		replica := func(name string) egress.Replica {
			return egress.Replica{Replica: &fleet.Replica{Pod: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name)}}}}
		}
		first, second := replica("out-0"), replica("out-1")
		health := owner.Slice("tailscale", owner.HealthName(), owner, corev1.IPv4Protocol, nil,
			[]workload.Endpoint{{Pod: first.Pod, IP: netip.MustParseAddr("10.244.0.2")}})
		var writer egressWriter
		// pass returns which replicas are held back, and when the writer wants to run again.
		pass := func() ([]bool, time.Duration) {
			view := egress.NewView(&proxyv1alpha1.ProxyGroup{ObjectMeta: metav1.ObjectMeta{Name: owner.Name}}, &fleet.Observed{},
				proxyconfig.EgressTable{"db": {}}, "tailscale", []discoveryv1.EndpointSlice{*health})
			view.Replicas = []egress.Replica{first, second}
			var steps reconciler.Steps
			writer.settle(view, &steps)
			return []bool{view.Replicas[0].Settling, view.Replicas[1].Settling}, steps.Retry()
		}

		for _, left := range []time.Duration{5 * time.Second, 2500 * time.Millisecond} {
			held, retry := pass()
			g.Expect(held).To(Equal([]bool{false, true}))
			g.Expect(retry).To(Equal(left))
			time.Sleep(2500 * time.Millisecond) // The clock is synctest's.
		}
		g.Expect(pass()).To(Equal([]bool{false, false}))
	})
}
