// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
	"github.com/tailnet-operator/tailnet-operator/test/testenv"
)

// untilEOF is a shell script that runs a command until stdin is closed, which happens even if the test is killed.
const untilEOF = `"$@" & read -r _; kill -KILL $!; wait`

// startStandby runs a second manager until the spec ends, has the API server call its webhooks, and returns its log.
func startStandby() *gbytes.Buffer {
	GinkgoHelper()
	binary := os.Getenv("MANAGER_BIN")
	if !filepath.IsAbs(binary) {
		var err error
		binary, err = gexec.Build(".")
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(gexec.CleanupBuildArtifacts)
	}
	config, err := clientcmd.LoadFromFile(env.Kubeconfig)
	Expect(err).NotTo(HaveOccurred())
	for _, user := range config.AuthInfos {
		user.Impersonate = "system:serviceaccount:" + testenv.OperatorNamespace + ":" + managerAccount
	}
	kubeconfig := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
	Expect(clientcmd.WriteToFile(*config, kubeconfig)).To(Succeed())
	services := httptest.NewServer(env.KubeProxy)
	DeferCleanup(services.Close)

	log, port, probes := gbytes.NewBuffer(), freeAddress().Port, freeAddress().String()
	standby := exec.Command("/bin/sh", "-c", untilEOF, "standby", binary, "--leader-elect", "--kubeconfig="+kubeconfig,
		"--login-server="+env.TailnetURL, "--cluster-http-proxy="+services.URL, "--cluster-domain=cluster.local", "--nameserver-image=example.com/operator:v1",
		"--webhook-port="+strconv.Itoa(port), "--health-probe-bind-address="+probes)
	standby.Env = []string{"POD_NAMESPACE=" + testenv.OperatorNamespace, "POD_IP=" + testenv.OperatorIP}
	standby.Stdout, standby.Stderr = log, log
	lifeline, err := standby.StdinPipe()
	Expect(err).NotTo(HaveOccurred())
	Expect(standby.Start()).To(Succeed())
	DeferCleanup(func() {
		AddReportEntry("standby log", string(log.Contents()), ReportEntryVisibilityFailureOrVerbose)
		Expect(lifeline.Close()).To(Succeed())
		Expect(standby.Wait()).To(Succeed())
	})

	// Like the webhook Service, wait for readiness: the server listens before it has a certificate.
	Eventually(func() (*http.Response, error) { return http.Get("http://" + probes + "/readyz") }).Should(HaveHTTPStatus(http.StatusOK))
	webhooks := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "tailnet-operator-validating-webhook-configuration"}}
	env.Edit(webhooks, func() {
		for _, webhook := range webhooks.Webhooks {
			webhook.ClientConfig.Service.Port = new(int32(port))
		}
	})
	Eventually(func() error {
		return env.Client.Create(GinkgoT().Context(), fixture.Connector("probe", "10.0.0.0/8"), client.DryRunAll)
	}).Should(Succeed())
	return log
}

var _ = Describe("Two managers that elect a leader", func() {
	It("make one of every child, and the standby takes over with nothing to redo", fixture.Long, func(ctx SpecContext) {
		lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.OperatorNamespace, Name: "tailnet-operator.tailscale.com"}}
		haveHolder := func(holder OmegaMatcher) OmegaMatcher { return HaveField("Spec.HolderIdentity", HaveValue(holder)) }
		env.RestartManagerWith("--leader-elect")
		Eventually(env.Object(lease)).Should(haveHolder(Not(BeEmpty())))
		first, keys := *lease.Spec.HolderIdentity, len(env.Tailnet.Keys())
		log := startStandby()

		env.Tailnet.ResetCalls()
		all := env.CreateEverything().Await()
		Expect(env.Object(lease)()).To(haveHolder(Equal(first)))
		Expect(string(log.Contents())).NotTo(MatchRegexp(`Starting workers.*single-service`))
		Expect(env.Tailnet.Devices()).To(HaveLen(fixture.EverythingDevices))
		Expect(env.Tailnet.Keys()).To(HaveLen(keys + fixture.EverythingDevices))
		Expect(env.Tailnet.Calls(faketailnet.RoutePutService)).To(Equal(fixture.EverythingServices))
		var sets appsv1.StatefulSetList
		var pods corev1.PodList
		Expect(env.Client.List(ctx, &sets)).To(Succeed())
		Expect(env.Client.List(ctx, &pods)).To(Succeed())
		Expect(sets.Items).To(HaveLen(fixture.EverythingDevices + len(all.Other.Devices())))

		Expect(env.StopManager()).To(Succeed())
		late := []client.Object{env.LoadBalancer("late", nil), env.TailscaleService("later", env.Namespace+"-in")}
		env.Create(late...)
		env.AwaitServing(late...)
		Expect(env.Object(lease)()).To(haveHolder(Not(BeElementOf(first, ""))))
		Expect(log).To(gbytes.Say(`Starting workers.*single-service`))
		all.Await()
		Expect(env.Tailnet.Keys()).To(HaveLen(keys + fixture.EverythingDevices + 1))
		Expect(env.Tailnet.Calls(faketailnet.RoutePutService)).To(Equal(fixture.EverythingServices + 1))
		for _, pod := range pods.Items {
			Expect(env.Object(pod.DeepCopy())()).To(fixture.BeSameRunAs(&pod))
		}
	})
})
