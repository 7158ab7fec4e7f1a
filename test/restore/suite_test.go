// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package restore checks that no device, Tailscale Service or certificate is lost to a restore, to wrong credentials or
// to a copied Secret.
package restore

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
	"github.com/tailnet-operator/tailnet-operator/test/testenv"
)

// With no retention, only the grace can save a certificate.
var env = fixture.NewSuite(testenv.Options{ManagerFlags: []string{"--sweep-interval=300ms", "--certificate-retention=0"}})

func TestRestore(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Restore")
}

// awaitSweeps waits until two sweeps of a tailnet have run from start to end.
func awaitSweeps(tailnet *faketailnet.Tailnet) {
	GinkgoHelper()
	Eventually(tailnet.Calls).WithArguments(faketailnet.RouteListDevices).Should(BeNumerically(">=", tailnet.Calls(faketailnet.RouteListDevices)+3))
}

func ledger() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.OperatorNamespace, Name: "tailnet-operator-devices"}}
}

func hostname(name string) string { return env.Namespace + "-" + name }

// exposed creates a load balancer, and waits until it is on the tailnet.
func exposed(name string) (*corev1.Service, fixture.Fleet, faketailnet.Device) {
	GinkgoHelper()
	svc := env.LoadBalancer(name, nil)
	env.Create(svc)
	env.AwaitReady(svc)
	device := env.FleetOf(svc).Devices()[0]
	Eventually(env.Object(ledger())).Should(HaveField("Data", ContainElement(ContainSubstring(device.ID))))
	return svc, env.FleetOf(svc), device
}

func containDevice(device faketailnet.Device) OmegaMatcher {
	return ContainElement(HaveField("ID", device.ID))
}

// expectReported checks that a removal has its log line and its Event, which is about obj.
func expectReported(obj client.Object, subject, evidence string) {
	GinkgoHelper()
	if obj.GetUID() == "" {
		Expect(env.Refresh(obj)).To(Succeed())
	}
	env.AwaitEvent(obj, "Removed", subject, evidence)
	Expect(env.ManagerLog()).To(MatchRegexp(`Removing.*%s.*%s`, subject, evidence))
}
