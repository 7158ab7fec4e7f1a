// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package machine

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/test/sandbox/internal/layout"
)

func TestChildCgroups(t *testing.T) {
	membership := "3:name=systemd:/\n2:cpu,cpuacct:/user.slice/a:b\n0::/init.scope\n"
	NewWithT(t).Expect(childCgroups(membership, "box")).To(Equal([]cgroup{
		{Controllers: "name=systemd", Dir: "/sys/fs/cgroup/systemd/box"},
		{Controllers: "cpu,cpuacct", Dir: "/sys/fs/cgroup/cpu,cpuacct/user.slice/a:b/box"},
	}))
}

func TestShellEnviron(t *testing.T) {
	shell := Shell{Path: []string{"/box/bin"}, Env: map[string]string{"KUBECONFIG": "/box/kubeconfig"}}
	caller := []string{"PATH=/bin", "KUBECONFIG=/home/me/prod", "HTTPS_PROXY=proxy", "http_proxy=proxy", "A=b=c"}
	NewWithT(t).Expect(shell.Environ(caller)).To(Equal([]string{
		"A=b=c", "KUBECONFIG=/box/kubeconfig", "PATH=/box/bin:/bin",
	}))
}

func TestARecordOfAReusedPIDIsNotRunning(t *testing.T) {
	g := NewWithT(t)
	m := Machine{Checkout: layout.Checkout(t.TempDir()), Host: layout.Clusters[1].Host}
	g.Expect(m.WriteFiles(map[string]string{bootedFile: ""})).To(Succeed())
	g.Expect(m.writeRecord(record{PID: os.Getpid(), Started: 1})).To(Succeed())

	_, err := m.PID()
	g.Expect(err).To(And(MatchError(ErrNotRunning), MatchError(ContainSubstring("bin/sandbox --cluster b up"))))
	g.Expect(m.Healthy()).To(BeFalse())
}

func TestAFaultNamesTheDaemonAndShowsItsLastWords(t *testing.T) {
	g := NewWithT(t)
	m := Machine{Checkout: layout.Checkout(t.TempDir()), Host: layout.Hub}
	g.Expect(m.WriteFiles(map[string]string{"etcd" + exitSuffix: "exit status 1"})).To(Succeed())
	g.Expect(os.MkdirAll(m.Checkout.Logs(m.Name), 0o755)).To(Succeed())
	output := "first words\n" + strings.Repeat("noise\n", 100) + "disk full\n"
	g.Expect(os.WriteFile(m.logPath("etcd"), []byte(output), 0o644)).To(Succeed())

	g.Expect(m.fault()).To(MatchError(And(
		HavePrefix(`etcd on machine "hub" ended: exit status 1`), HaveSuffix("disk full"),
		Not(ContainSubstring("first words")),
	)))
}
