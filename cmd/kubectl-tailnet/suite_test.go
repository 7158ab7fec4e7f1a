// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tailnet-operator/tailnet-operator/internal/install"
	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
	"github.com/tailnet-operator/tailnet-operator/test/testenv"
)

var env = fixture.NewSuite(testenv.Options{
	IPFamilies: []corev1.IPFamily{corev1.IPv4Protocol, corev1.IPv6Protocol}, ManagerFlags: []string{"--nameserver-image=example.com/operator:v1"},
})

func TestPlugin(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "kubectl tailnet")
}

// A process stands in for the Deployment, which the plugin goes by.
var _ = BeforeEach(func() {
	operator := operatorDeployment()
	env.Edit(operator, func() {
		operator.Spec.Template.Spec.Containers[0].Args = []string{"--login-server", env.TailnetURL}
	})
	setReadyReplicas(operator, 1)
})

func operatorDeployment() *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.OperatorNamespace, Name: install.Account}}
}

func setReadyReplicas(deployment *appsv1.Deployment, replicas int32) {
	GinkgoHelper()
	Expect(env.Refresh(deployment)).To(Succeed())
	deployment.Status = appsv1.DeploymentStatus{Replicas: replicas, ReadyReplicas: replicas}
	Expect(env.Client.Status().Update(context.Background(), deployment)).To(Succeed())
}

type outcome struct {
	Stdout, Stderr string
	Err            error
}

func answering(stdin string, args ...string) outcome {
	var stdout, stderr strings.Builder
	root := newRoot()
	root.SetArgs(append(slices.Clone(args[:1]), append([]string{"--kubeconfig", env.Kubeconfig}, args[1:]...)...))
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	err := root.ExecuteContext(context.Background())
	return outcome{stdout.String(), stderr.String(), err}
}

func run(args ...string) outcome { return answering("", args...) }

// printed returns the standard output of a command that has to succeed.
func printed(args ...string) (string, error) {
	out := run(args...)
	return out.Stdout, out.Err
}

// decoded returns what a command prints as JSON, whether or not it then fails.
func decoded[T any](args ...string) (T, error) {
	var value T
	out := run(append(args, "-o", "json")...)
	if err := json.Unmarshal([]byte(out.Stdout), &value); err != nil {
		return value, errors.Join(out.Err, err)
	}
	return value, nil
}

func kubectl(args ...string) {
	GinkgoHelper()
	_, _, err := env.Kubectl("", args...)
	Expect(err).NotTo(HaveOccurred())
}

func fqdn(name string) string { return env.Namespace + "-" + name + "." + faketailnet.DefaultDomain }

const (
	keyGroup = "tailscale.com/proxy-group"
	keyClass = "tailscale.com/proxy-class"
	keyTags  = "tailscale.com/tags"
)
