// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package drain_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tailnet-operator/tailnet-operator/internal/install"
	"github.com/tailnet-operator/tailnet-operator/test/testenv"
)

var _ = Describe("A drain request", func() {
	newRequest := func() *corev1.ConfigMap {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.OperatorNamespace, Name: "tailnet-operator-drain"}}
	}
	drain := func() *corev1.ConfigMap {
		GinkgoHelper()
		request := newRequest()
		env.Create(request)
		Eventually(env.Object(request)).Should(HaveField("Data", Equal(map[string]string{"state": "done"})))
		return request
	}
	// reinstall gives the operator a new Deployment, and returns when that was created.
	reinstall := func() int64 {
		GinkgoHelper()
		operator := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.OperatorNamespace, Name: install.Account}}
		Expect(env.Refresh(operator)).To(Succeed())
		env.Delete(operator)
		operator.ResourceVersion = ""
		Expect(env.Client.Create(GinkgoT().Context(), operator)).To(Succeed())
		return operator.CreationTimestamp.Unix()
	}

	It("does not outlive its install, even if it is restored from a backup", func() {
		request := drain()
		backup := newRequest()
		backup.Annotations, backup.Data = request.Annotations, request.Data

		By("surviving a restart of the operator")
		env.WhileManagerIsDown(func() {})
		refused := env.IngressGroup(env.Namespace+"-refused", 0).Object
		env.Create(refused)
		env.AwaitGone(refused)

		By("going when the operator is installed again")
		env.WhileManagerIsDown(func() { reinstall() })
		env.AwaitGone(request)
		group := env.IngressGroup(env.Namespace, 1)
		group.Start()

		By("going when it is restored")
		env.Create(backup)
		env.AwaitGone(backup)
		Expect(env.Object(group.Object)()).To(HaveField("DeletionTimestamp", BeNil()))
		Expect(env.ManagerLog()).To(ContainSubstring("Deleted a drain request that was made for another install"))

		By("making way for a new request")
		drain()
		env.AwaitGone(group.Object)
	})

	It("is ignored if it is older than the install, and was never answered", func() {
		request, group := newRequest(), env.IngressGroup(env.Namespace, 1).Object
		env.Create(group)
		env.WhileManagerIsDown(func() {
			env.Create(request)
			// Creation times are whole seconds.
			Eventually(reinstall).WithPolling(250 * time.Millisecond).Should(BeNumerically(">", request.CreationTimestamp.Unix()))
		})
		env.AwaitGone(request)
		env.AwaitReady(group)
	})
})
