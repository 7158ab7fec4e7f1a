// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package owned_test

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// rig is a Client of a fake cluster. What needs a real API server is in the controllers' suites.
type rig struct {
	*WithT
	owned.Client
	ctx context.Context
}

func newRig(t *testing.T) rig {
	cluster := fake.NewClientBuilder().Build()
	return rig{NewWithT(t), owned.Uncached(client.WithFieldOwner(cluster, owned.FieldOwner)), t.Context()}
}

// generated returns an object that was made for a Service.
func generated(owner string, data map[string]string) *corev1.ConfigMap {
	parent := workload.Owner{Type: workload.OwnerService, NamespacedName: types.NamespacedName{Namespace: "shop", Name: owner}}
	return &corev1.ConfigMap{ObjectMeta: parent.ObjectMeta("tailscale", "child"), Data: data}
}

func (r rig) stored() *corev1.ConfigMap {
	obj, err := kube.Find[corev1.ConfigMap](r.ctx, r.Client, "tailscale", "child")
	r.Expect(err).NotTo(HaveOccurred())
	return obj
}
