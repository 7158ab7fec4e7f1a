// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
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
