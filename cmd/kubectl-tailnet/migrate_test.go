// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/migrate"
	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
	"github.com/tailnet-operator/tailnet-operator/test/testenv"
)

var _ = Describe("migrate", func() {
	// identities leaves out what changes when a Pod is replaced.
	identities := func() []string {
		var all []string
		for _, d := range env.Tailnet.Devices() {
			all = append(all, fmt.Sprint(d.ID, d.FQDN, d.Addresses, d.Tags))
		}
		for _, s := range env.Tailnet.Services() {
			all = append(all, fmt.Sprint(s.Name, s.Addrs, s.Tags))
		}
		return all
	}
	blockers := func() ([]string, error) {
		plan, err := decoded[migrate.Plan]("migrate", "--yes")
		return plan.Blockers, err
	}

	It("keeps every device, address and certificate, through an interruption, and then leaves nothing behind", func() {
		empty := identities()
		old := startOldInstall()
		web := held(env.LoadBalancer("web", nil), oldFinalizer)
		const ipv6Target = "fd7a:115c:a1e0::9999"
		out := held(env.ExternalName("out", fixture.Annotations{"tailscale.com/tailnet-ip": ipv6Target}), oldFinalizer)
		router := held(&compatv1alpha1.Connector{ObjectMeta: metav1.ObjectMeta{Name: env.Namespace}, Spec: fixture.Connector("", "10.0.0.0/8").Spec}, oldFinalizer)
		// The names are out of order, as the old operator's list of what to advertise may be.
		ingressGroup, ingresses := old.serveIngresses(web, "shop", "blog")
		egressGroup, db, clusterIPService := serveEgress()
		nameserver := serveNames()
		fleets := []*appsv1.StatefulSet{
			oldSingle(web, "svc", env.Namespace+"-web", "", "TS_DEST_IP="+web.Spec.ClusterIP),
			oldSingle(out, "svc", env.Namespace+"-out", "", "TS_TAILNET_TARGET_IP="+ipv6Target),
			oldSingle(router, "connector", env.Namespace+"-connector", `, "AdvertiseRoutes": ["10.0.0.0/8"]`),
			ingressGroup, egressGroup,
		}
		certificate := &corev1.Secret{ObjectMeta: fixture.InProxyNamespace(fqdn("shop-ingress"))}
		Expect(env.Refresh(certificate)).To(Succeed())
		before, keys := slices.DeleteFunc(identities(), func(id string) bool { return strings.HasPrefix(id, old.device.ID) }), env.Tailnet.Keys()

		By("showing the plan, and changing nothing without a yes")
		Expect(answering("no\n", "migrate")).To(And(HaveField("Err", HaveOccurred()), HaveField("Stdout", fixture.Mention(
			"keeps "+fqdn("web"), "keeps Tailscale Service svc:"+env.Namespace+"-shop-ingress", "keeps ClusterIP "+clusterIPService.Spec.ClusterIP, "Helm release"))))
		Expect(env.Object(old.operator)()).To(HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(1))))

		route := env.RouteOf(db)
		route.Name = clusterIPService.Name
		route.ExpectUnbroken(func() {
			defer expectRouted("svc:" + env.Namespace + "-blog-ingress")()
			By("holding the operator back while half is adopted")
			lift := env.Tailnet.Inject(faketailnet.Fault{Route: faketailnet.RoutePutService, Status: http.StatusForbidden})
			Expect(answering("Y\n", "migrate").Err).To(MatchError(ContainSubstring("again")))
			lift()
			env.AwaitEvent(web, meta.ReasonRivalOperator, "is not finished")

			Expect(run("migrate", "--yes", "--timeout=3m").Err).To(Succeed())
			env.AwaitServing(web, out, router, db, ingresses[0], ingresses[1])
		})

		Expect(identities()).To(Equal(before))
		Expect(env.Tailnet.Keys()).To(HaveLen(len(keys)))
		Expect(env.Tailnet.Services()).To(HaveEach(HaveField("Annotations", Not(ContainElement(ContainSubstring(old.device.ID))))))
		Expect(env.Object(certificate.DeepCopy())()).To(HaveField("Data", certificate.Data))
		for _, svc := range []*corev1.Service{clusterIPService, nameserver} {
			Eventually(env.Object(svc.DeepCopy())).Should(And(HaveField("UID", svc.UID), HaveField("Spec.ClusterIPs", svc.Spec.ClusterIPs), HaveField("OwnerReferences", BeEmpty())))
		}
		Expect(db.Spec.ExternalName).To(HavePrefix(clusterIPService.Name + "."))
		Expect(out.Spec.ExternalName).To(HavePrefix(fleets[1].Name + "."))
		for _, set := range fleets {
			Expect(env.Object(set.DeepCopy())()).To(And(HaveField("UID", set.UID), HaveField("Spec.Selector", set.Spec.Selector), HaveField("Generation", set.Generation+1)))
			Expect(env.Proxies.Loaded(set.Name + "-0").Env).To(And(HaveKey("TS_INTERNAL_APP"), Not(HaveKey(oldVariable))))
			Expect(env.Object(&corev1.Secret{ObjectMeta: fixture.InProxyNamespace(set.Name + "-0")})()).To(HaveField("Data", Not(HaveKey("cap-107.hujson"))))
		}
		for _, obj := range old.leftovers {
			Expect(env.Refresh(obj)).To(MatchError(apierrors.IsNotFound, "IsNotFound"), "%T %s", obj, obj.GetName())
		}
		Expect(run("migrate")).To(And(HaveField("Err", Succeed()), HaveField("Stderr", ContainSubstring("nothing to migrate"))))

		By("keeping the device of a StatefulSet that is then lost")
		env.Delete(fleets[0])
		Eventually(env.Object(fleets[0].DeepCopy())).Should(HaveField("UID", Not(Equal(fleets[0].UID))))
		Expect(identities()).To(Equal(before))

		By("removing what was adopted when its owner is deleted")
		for _, obj := range []client.Object{web, out, router, db, ingresses[0], ingresses[1]} {
			env.Delete(obj)
		}
		kubectl("delete", "proxygroups.tailscale.com", ingressGroup.Name, egressGroup.Name)
		Eventually(identities).Should(Equal(empty))
		for _, set := range fleets {
			env.AwaitGone(set)
			env.AwaitGone(&corev1.Secret{ObjectMeta: fixture.InProxyNamespace(set.Name + "-0")})
		}
		route.AwaitRemoved()
	})

	It("completes a deletion that the old operator left, and keeps credentials that differ", func() {
		old := startOldInstall()
		theirs := &corev1.Secret{ObjectMeta: fixture.InProxyNamespace("operator-oauth")}
		env.Edit(theirs, func() { theirs.Data["client_secret"] = []byte("older") })
		web := held(env.LoadBalancer("web", nil), oldFinalizer)
		set := oldSingle(web, "svc", env.Namespace+"-web", "", "TS_DEST_IP="+web.Spec.ClusterIP)
		device := env.Proxies.Loaded(set.Name + "-0").DeviceID
		env.Edit(old.operator, func() { old.operator.Spec.Replicas = new(int32(0)) })
		env.Delete(web)
		env.AwaitEvent(web, meta.ReasonRivalOperator, "still belongs to")

		Expect(run("migrate", "-y", "--timeout=3m").Err).To(Succeed())
		env.AwaitGone(web)
		env.AwaitGone(set)
		Eventually(env.Tailnet.Devices).ShouldNot(ContainElement(HaveField("ID", device)))
		kept := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.OperatorNamespace, Name: "operator-oauth-before-migration"}}
		Expect(env.Object(kept)()).To(HaveField("Data", theirs.Data))
		env.Delete(kept)
	})

	It("leaves the old operator running if the credentials lead to another tailnet", func() {
		old := startOldInstall()
		Expect(env.Tailnet.DeleteDevice(old.device.ID)).To(Succeed())
		Expect(run("migrate", "--yes").Err).To(MatchError(ContainSubstring("none of the old operator's devices")))
		Expect(env.Object(old.operator)()).To(HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(1))))
	})

	It("waits for no evicted Pod, and keeps a Helm release that holds more than the old operator", func(ctx SpecContext) {
		old := startOldInstall()
		evicted := &corev1.Pod{ObjectMeta: fixture.InProxyNamespace("operator-evicted"), Spec: old.operator.Spec.Template.Spec}
		evicted.Labels = old.operator.Spec.Template.Labels
		env.Create(evicted)
		evicted.Status.Phase = corev1.PodFailed
		Expect(env.Client.Status().Update(ctx, evicted)).To(Succeed())
		release := &corev1.Secret{ObjectMeta: fixture.InProxyNamespace("sh.helm.release.v1.old.v1")}
		env.Edit(release, func() { release.Data = helmRecord("platform") })

		Expect(run("migrate", "--yes", "--timeout=1m")).To(And(HaveField("Err", Succeed()), HaveField("Stdout", ContainSubstring("resource-policy=keep"))))
		Expect(env.Refresh(release)).To(Succeed())
	})

	It("lists what is not supported, and leaves it running on its own Secrets alone", func() {
		old := startOldInstall()
		// Our CRD refuses new ones.
		kubectl("patch", "crd", "peerrelays.tailscale.com", "--type=json", "-p", `[{"op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/x-kubernetes-validations"}]`)
		relay := &unstructured.Unstructured{}
		relay.SetGroupVersionKind(compatv1alpha1.GroupVersion.WithKind("PeerRelay"))
		relay.SetName("relay")
		Eventually(func() error { return env.Client.Create(context.Background(), relay.DeepCopy(), client.DryRunAll) }).Should(Succeed())
		set := oldStatefulSet(childOf(held(relay, oldFinalizer), "peerrelay", "peerrelay-relay"), map[string]string{"app": "relay"}, "proxies", []string{"absent"})
		env.Create(set)

		Expect(run("migrate", "--yes")).To(And(HaveField("Err", Succeed()), HaveField("Stdout", MatchRegexp(`Not supported:\n  PeerRelay "relay" +keeps running`))))
		Expect(env.Object(set.DeepCopy())()).To(HaveField("Generation", set.Generation))
		Expect(env.Object(&rbacv1.Role{ObjectMeta: fixture.InProxyNamespace("proxies")})()).
			To(HaveField("Rules", ConsistOf(HaveField("ResourceNames", ConsistOf("peerrelay-relay-0")))))
		env.AwaitGone(old.operator)
	})

	It("changes nothing while something would be renamed, refused or set up differently", func() {
		old := startOldInstall()
		DeferCleanup(env.Tailnet.DeleteDevice, old.device.ID)
		env.Edit(old.operator, func() {
			container := &old.operator.Spec.Template.Spec.Containers[0]
			container.Env = append(container.Env, corev1.EnvVar{Name: "PROXY_TAGS", Value: oldTag}, corev1.EnvVar{Name: "APISERVER_PROXY", Value: "true"})
		})
		ing := env.Ingress("shop", fixture.Annotations{keyGroup: "any"}, fixture.Prefix("/", "web"))
		ing.Spec.Rules[0].Host = "store"
		held(ing, "tailscale.com/ingress-pg-finalizer")
		backend := env.Service("web", fixture.Annotations{"tailscale.com/expose": "yes"})
		backend.Spec.Ports[0].Name = "https"
		env.Create(backend)
		env.Create(env.ProxyClass(proxyv1alpha1.ProxyClassSpec{}), &compatv1alpha1.ProxyClass{ObjectMeta: metav1.ObjectMeta{Name: env.Namespace}})
		setReadyReplicas(operatorDeployment(), 0)
		Expect(blockers()).To(ContainElement(ContainSubstring("no Pod of the operator is ready")))
		setReadyReplicas(operatorDeployment(), 1)

		Expect(blockers()).To(ConsistOf(
			fixture.Mention("PROXY_TAGS", "--proxy-tags"), ContainSubstring("API server proxy"), ContainSubstring("also exists in proxy.tailscale.com"),
			ContainSubstring(`expose="yes"`), ContainSubstring("appProtocol to http"),
			fixture.Mention(`to "store"`, "tailscale.com/hostname="+env.Namespace+"-shop-ingress")))
		Expect(env.Object(old.operator)()).To(HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(1))))

		By("letting go of what is deleted once the old operator is gone")
		env.Delete(old.operator)
		env.Delete(ing)
		env.AwaitGone(ing)
	})
})

// expectRouted follows every change to the tailnet until stop, which fails if one left a Service with no host.
func expectRouted(name string) (stop func()) {
	done, gaps := make(chan struct{}), make(chan int)
	go func() {
		for seen := 0; ; {
			changed := env.Tailnet.Changed()
			if service, _ := env.Tailnet.Service(name); service.RoutedTo == "" {
				seen++
			}
			select {
			case <-changed:
			case <-done:
				gaps <- seen
				return
			}
		}
	}()
	return func() {
		GinkgoHelper()
		close(done)
		Expect(<-gaps).To(BeZero(), "the times that %s had no host", name)
	}
}
