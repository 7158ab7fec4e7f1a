// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package testenv_test

import (
	"log"
	"net/http"
	"os"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/tailnet-operator/tailnet-operator/test/testenv"
)

const proxyClass = `{"apiVersion": "proxy.tailscale.com/v1alpha1", "kind": "ProxyClass",
	"metadata": {"name": "sample"}, "spec": {}}`

func TestMain(m *testing.M) {
	if os.Getenv("STUB_MANAGER") == "" {
		os.Exit(m.Run())
	}
	if err := runStubManager(); err != nil {
		log.Fatal(err)
	}
}

func TestEnv(t *testing.T) {
	if testing.Short() {
		t.Skip("it boots an API server to test the rig, which every other suite uses too")
	}
	g := NewWithT(t)
	self, err := os.Executable()
	g.Expect(err).NotTo(HaveOccurred())
	t.Setenv("MANAGER_BIN", self)
	env, err := testenv.Start(testenv.Options{SkipManager: true, ManagerEnv: []string{"STUB_MANAGER=1"}})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(env.Stop()).To(Succeed()) })
	dryRun := func() (string, error) {
		_, warnings, err := env.Kubectl(proxyClass, "create", "--dry-run=server", "--validate=false", "-f", "-")
		if err != nil {
			return "", err
		}
		return warnings, nil
	}

	t.Run("installs without a manager", func(t *testing.T) {
		g := NewWithT(t)
		g.Expect(env.Client.Get(t.Context(), client.ObjectKeyFromObject(testenv.Credentials()), &corev1.Secret{})).To(Succeed())
		g.Expect(env.ManagerWriteCount()).To(BeZero())
		g.Expect(dryRun()).Error().To(MatchError(ContainSubstring("failed calling webhook")))
	})
	t.Run("runs the manager under its RBAC and routes webhooks to it", func(t *testing.T) {
		g := NewWithT(t)
		g.Expect(env.StartManager("--greeting", "hello")).To(Succeed())
		g.Expect(dryRun()).To(ContainSubstring("seen by the stub"))
		g.Expect(env.ManagerLog()).To(ContainSubstring("hello " + testenv.OperatorNamespace))
		g.Expect(env.ManagerWrites()).To(HaveExactElements(
			testenv.Write{Verb: "create", Resource: "nodes", Code: http.StatusForbidden},
			And(HaveField("Resource", "validatingwebhookconfigurations"), HaveField("Code", http.StatusOK))))
		g.Expect(env.ManagerWriteCount()).To(Equal(2))
	})
	t.Run("collects what a custom kind owned", func(t *testing.T) {
		g := NewWithT(t)
		owner := &unstructured.Unstructured{}
		g.Expect(owner.UnmarshalJSON([]byte(proxyClass))).To(Succeed())
		g.Expect(env.Client.Create(t.Context(), owner)).To(Succeed())
		child := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.ProxyNamespace, Name: "child"}}
		g.Expect(controllerutil.SetControllerReference(owner, child, env.Client.Scheme())).To(Succeed())
		g.Expect(env.Client.Create(t.Context(), child)).To(Succeed())
		g.Expect(env.Client.Delete(t.Context(), owner)).To(Succeed())
		g.Eventually(func() error { return env.Client.Get(t.Context(), client.ObjectKeyFromObject(child), child) }, "30s").
			Should(Satisfy(apierrors.IsNotFound))
	})
	t.Run("restarts the manager", func(t *testing.T) {
		g := NewWithT(t)
		env.KillManager()
		g.Expect(dryRun()).Error().To(HaveOccurred())
		g.Expect(env.StartManager()).To(Succeed())
		g.Expect(dryRun()).To(ContainSubstring("seen by the stub"))
		g.Expect(env.StopManager()).To(Succeed())
	})
	t.Run("says why the manager did not start", func(t *testing.T) {
		NewWithT(t).Expect(env.StartManager("--no-such-flag")).To(MatchError(ContainSubstring("no-such-flag")))
	})
}
