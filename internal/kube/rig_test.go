// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package kube_test

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/tailnet-operator/tailnet-operator/internal/kube"
)

// rig is a Client of a fake cluster. What needs a real API server is in the controllers' suites.
type rig struct {
	*WithT
	kube.Client
	ctx context.Context
}

func newRig(t *testing.T) rig {
	cluster := fake.NewClientBuilder().Build()
	return rig{NewWithT(t), kube.Client{Client: client.WithFieldOwner(cluster, "test"), Live: cluster}, t.Context()}
}

func configMap(data map[string]string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "tailscale", Name: "child"}, Data: data}
}

func (r rig) stored() *corev1.ConfigMap {
	obj, err := kube.Find[corev1.ConfigMap](r.ctx, r.Client, "tailscale", "child")
	r.Expect(err).NotTo(HaveOccurred())
	return obj
}
