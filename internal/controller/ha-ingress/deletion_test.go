// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/test/fakeproxy"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
	"github.com/tailnet-operator/tailnet-operator/test/testenv"
)

var _ = Describe("Deleting a TailscaleService", func() {
	var group fixture.Group
	var ts *tailscaleService
	BeforeEach(func() {
		group = startGroup(1)
		ts = serve(newService("shop", https443()))
	})

	It("withdraws it first, then removes its config and its name, and the certificate last", func() {
		replica := group.Replica(0)
		resume := replica.Hold(fakeproxy.Config)
		env.Delete(ts)
		env.AwaitNotReady(ts, meta.ReasonWithdrawing)
		Expect(ts).To(haveNoAddress())
		Eventually(func() string { return string(replica.Config().Data[proxyconfig.DaemonFile]) }).ShouldNot(ContainSubstring(svcName("shop")))
		Expect(env.Object(sharedConfig(group))()).To(HaveField("Data", ContainElement(ContainSubstring(svcName("shop")))))
		Expect(env.Object(certificate("shop"))()).NotTo(HaveField("Annotations", HaveKey(keyUnusedSince)))
		Expect(onTailnet("shop")()).NotTo(BeZero())

		resume()
		env.AwaitGone(ts)
		Expect(onTailnet("shop")()).To(BeZero())
		Expect(applied(replica, "shop")()).To(BeZero())
		Eventually(env.Object(&rbacv1.Role{ObjectMeta: fixture.InProxyNamespace(group.Name() + ".certificates")})).Should(HaveField("Rules", BeEmpty()))
	})

	It("completes if the name is already gone", func() {
		Expect(env.Tailnet.DeleteService(svcName("shop"))).To(Succeed())
		env.Delete(ts)
		env.AwaitGone(ts)
	})

	It("completes after its group has gone", func() {
		env.Delete(group.Object)
		env.AwaitNotReady(ts, meta.ReasonProxyGroupNotFound, env.Namespace)
		Expect(ts).To(haveNoAddress())
		env.AwaitGone(group.Object)
		Eventually(group.Remains).Should(ConsistOf(HaveSuffix(fqdn("shop"))), "only the certificate is kept")
		env.Delete(ts)
		env.AwaitGone(ts)
		Expect(onTailnet("shop")()).To(BeZero())
	})

	It("waits for credentials and says so, unless it never reached the tailnet", func() {
		restore := func() error {
			return client.IgnoreAlreadyExists(env.Client.Create(context.Background(), testenv.Credentials()))
		}
		DeferCleanup(restore)
		env.Delete(testenv.Credentials())
		env.AwaitQuiet()
		never := newService("never", http80())
		env.Create(never)
		env.AwaitNotReady(never, meta.ReasonCredentialsMissing)
		env.Delete(never)
		env.AwaitGone(never)

		env.Delete(ts)
		env.AwaitNotReady(ts, meta.ReasonCredentialsMissing, testenv.CredentialsSecret)
		Expect(restore()).To(Succeed())
		env.AwaitGone(ts)
		Expect(onTailnet("shop")()).To(BeZero())
	})

	It("by force, while the operator is down, is withdrawn at its next start, and deleted once the grace is over", func() {
		env.WhileManagerIsDown(func() {
			env.ForceDelete(ts)
		})
		Eventually(applied(group.Replica(0), "shop")).Should(BeZero())
		Expect(advertised(group.Replica(0))()).To(BeEmpty())
		Expect(onTailnet("shop")()).NotTo(BeZero())
		env.RestartManagerWith("--orphan-grace=1s")
		Eventually(onTailnet("shop")).Should(BeZero())
	})
})
