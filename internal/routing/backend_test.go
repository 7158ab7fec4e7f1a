// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package routing_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/routing"
)

const clusterIP = "clusterIP: 10.0.0.1"

func service(g Gomega, spec string) *corev1.Service {
	svc := &corev1.Service{}
	g.Expect(yaml.UnmarshalStrict([]byte("{metadata: {namespace: shop, name: web}, spec: {"+spec+"}}"), svc)).To(Succeed())
	return svc
}

func backendsWith(svc *corev1.Service) *routing.Backends {
	return &routing.Backends{Namespace: "shop", ClusterDomain: "cluster.test", Services: map[string]*corev1.Service{"web": svc}}
}

func TestBackendsFindTheTarget(t *testing.T) {
	for _, c := range []struct{ spec, port, want string }{
		{clusterIP + ", ports: [{port: 80, targetPort: 8080}]", "80", "http://10.0.0.1:80/"},
		{clusterIP + ", ports: [{name: a, port: 80}, {name: b, port: 81}]", "b", "http://10.0.0.1:81/"},
		{"clusterIP: 'fd00::1', ports: [{port: 80}]", "80", "http://[fd00::1]:80/"},
		{"clusterIP: None, ports: [{port: 80, targetPort: 8080}]", "80", "http://web.shop.svc.cluster.test:8080/"},
		{"type: ExternalName, externalName: api.example.com.", "443", "https+insecure://api.example.com:443/"},
		{clusterIP + ", ports: [{name: https, port: 8443}]", "8443", "https+insecure://10.0.0.1:8443/"},
		{clusterIP + ", ports: [{name: https-gui, port: 8443}]", "8443", "https+insecure://10.0.0.1:8443/"},
		{clusterIP + ", ports: [{port: 8443, appProtocol: HTTPS}]", "8443", "https+insecure://10.0.0.1:8443/"},
		{clusterIP + ", ports: [{port: 443, appProtocol: http}]", "443", "http://10.0.0.1:443/"},
	} {
		g := NewWithT(t)
		backends := backendsWith(service(g, c.spec))
		handlers := backends.Handlers([]routing.Route{{Path: "/", Backend: routing.Backend{Service: "web", Port: intstr.Parse(c.port)}}})
		g.Expect(handlers).To(Equal(proxyconfig.Handlers{"/": {Proxy: c.want}}), c.spec)
		g.Expect(backends).To(And(HaveField("Usable", 1), HaveField("Warnings", BeEmpty())))
	}
}

func TestAnUnusableBackendIsNamedOnce(t *testing.T) {
	for _, c := range []struct{ service, spec, want string }{
		{"missing", clusterIP, `"shop/missing" does not exist`},
		{"web", clusterIP + ", ports: [{port: 80, protocol: UDP}]", "has no TCP port 80"},
		{"web", "clusterIP: None, ports: [{port: 80, targetPort: http}]", "must be a number"},
		{"web", "type: ExternalName, externalName: 127.0.0.1", "loopback"},
	} {
		g := NewWithT(t)
		backends := backendsWith(service(g, c.spec))
		for range 2 {
			g.Expect(backends.Target(routing.Backend{Service: c.service, Port: intstr.FromInt32(80)})).To(BeZero())
		}
		g.Expect(backends.Warnings.Messages()).To(ConsistOf(ContainSubstring(c.want)))
		g.Expect(backends.Usable).To(BeZero())
	}
}
