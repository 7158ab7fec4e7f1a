// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package controlplane

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const childVariable = "CONTROLPLANE_TEST_CHILD"

// The test runs itself as a child, which starts a control plane and is then killed.
func TestNothingOutlivesAKilledCaller(t *testing.T) {
	if testing.Short() {
		t.Skip("it boots an API server to test the rig")
	}
	g := NewWithT(t)
	if os.Getenv(childVariable) != "" {
		cluster, err := Start("")
		g.Expect(err).NotTo(HaveOccurred())
		fmt.Println(cluster.Workspace.dir)
		fmt.Println(cluster.envtest.ControlPlane.APIServer.HostPort())
		fmt.Println(cluster.envtest.ControlPlane.Etcd.URL.Host)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}

	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childVariable+"=1")
	g.Expect(child.StdinPipe()).Error().NotTo(HaveOccurred())
	stdout, err := child.StdoutPipe()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(child.Start()).To(Succeed())
	reader := bufio.NewReader(stdout)
	next := func() string {
		line, err := reader.ReadString('\n')
		g.Expect(err).NotTo(HaveOccurred())
		return strings.TrimSpace(line)
	}
	dir, addresses := next(), []string{next(), next()}
	g.Expect(dir).To(BeADirectory())
	g.Expect(addresses).To(HaveEach(Satisfy(listening)))

	g.Expect(child.Process.Kill()).To(Succeed())
	g.Expect(child.Wait()).To(MatchError(ContainSubstring("killed")))
	g.Eventually(func() string { return dir }, "30s").ShouldNot(BeADirectory())
	g.Eventually(func() []string { return addresses }, "30s").ShouldNot(ContainElement(Satisfy(listening)))
}

func listening(address string) bool {
	conn, err := net.Dial("tcp", address)
	return err == nil && conn.Close() == nil
}
