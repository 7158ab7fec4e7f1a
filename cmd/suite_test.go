// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main_test

import (
	"net"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/tailnet-operator/tailnet-operator/test/fixture"
	"github.com/tailnet-operator/tailnet-operator/test/testenv"
)

// IPv6 is the Pods' primary family here, so that one suite covers every kind of proxy on IPv6.
var env = fixture.NewSuite(testenv.Options{
	IPFamilies: []corev1.IPFamily{corev1.IPv6Protocol, corev1.IPv4Protocol}, ManagerFlags: []string{"--nameserver-image=example.com/operator:v1"},
})

func TestManager(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "The manager")
}

// freeAddress returns a port on loopback that nothing listens on.
func freeAddress() *net.TCPAddr {
	GinkgoHelper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr)
}
