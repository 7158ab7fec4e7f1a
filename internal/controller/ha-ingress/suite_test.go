// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"tailscale.com/ipn"
	"tailscale.com/tailcfg"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
	"github.com/tailnet-operator/tailnet-operator/test/testenv"
)

type (
	tailscaleService = haingressv1alpha1.TailscaleService
	listener         = haingressv1alpha1.Listener
)

const clusterID = "here"

var env = fixture.NewSuite(testenv.Options{ManagerFlags: []string{"--cluster-id=" + clusterID}})

// web is the running spec's backend.
var web *corev1.Service

var _ = BeforeEach(func() {
	web = env.Service("web", nil)
	env.Create(web)
})

func TestHAIngress(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Highly available ingress")
}

// startGroup runs the group that is named after the spec's namespace.
func startGroup(replicas int32) fixture.Group {
	GinkgoHelper()
	return env.IngressGroup(env.Namespace, replicas).Start()
}

// hostname returns a hostname that only the running spec uses. It is also the default one of an object called name.
func hostname(name string) string { return env.Namespace + "-" + name }
func fqdn(name string) string     { return hostname(name) + "." + faketailnet.DefaultDomain }
func svcName(name string) string  { return "svc:" + hostname(name) }

func backend(service string) haingressv1alpha1.Backend {
	return haingressv1alpha1.Backend{Service: service, Port: intstr.FromInt32(80)}
}

// listen returns a listener that leads to web.
func listen(protocol haingressv1alpha1.Protocol, port int32) listener {
	return listener{Port: port, Protocol: protocol, Backend: new(backend("web"))}
}

func http80() listener   { return listen(haingressv1alpha1.ProtocolHTTP, 80) }
func https443() listener { return listen(haingressv1alpha1.ProtocolHTTPS, 443) }

// newService returns a TailscaleService on the spec's group.
func newService(name string, listeners ...listener) *tailscaleService {
	return &tailscaleService{
		ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: name},
		Spec:       haingressv1alpha1.TailscaleServiceSpec{ProxyGroup: env.Namespace, Listeners: listeners},
	}
}

func newPassthrough(name, service string) *tailscaleService {
	ts := newService(name)
	ts.Spec.Passthrough = &haingressv1alpha1.Passthrough{Service: service}
	return ts
}

// serve creates a TailscaleService, and waits until it is Ready.
func serve(ts *tailscaleService) *tailscaleService {
	GinkgoHelper()
	env.Create(ts)
	env.AwaitReady(ts)
	return ts
}

// readyEndpoints stands in for the EndpointSlice controller. Nothing dials the address.
func readyEndpoints(service string) *discoveryv1.EndpointSlice {
	return &discoveryv1.EndpointSlice{
		ObjectMeta:  metav1.ObjectMeta{Namespace: env.Namespace, Name: service, Labels: map[string]string{discoveryv1.LabelServiceName: service}},
		AddressType: discoveryv1.AddressTypeIPv4,
		Endpoints:   []discoveryv1.Endpoint{{Addresses: []string{"192.0.2.1"}}},
	}
}

// onTailnet returns a function for Eventually that gives a Tailscale Service, or the zero value.
func onTailnet(name string) func() faketailnet.Service {
	return func() faketailnet.Service {
		service, _ := env.Tailnet.Service(svcName(name))
		return service
	}
}

// applied returns a function for Eventually that gives how a replica serves a name, or the zero value.
func applied(replica fixture.Replica, name string) func() ipn.ServiceConfig {
	return func() ipn.ServiceConfig {
		if config := replica.Loaded().Serve; config != nil && config.Services[tailcfg.ServiceName(svcName(name))] != nil {
			return *config.Services[tailcfg.ServiceName(svcName(name))]
		}
		return ipn.ServiceConfig{}
	}
}

// handlers returns the mounts of one port of a name, as a replica has them.
func handlers(replica fixture.Replica, name, port string) map[string]*ipn.HTTPHandler {
	if server := applied(replica, name)().Web[ipn.HostPort(fqdn(name)+":"+port)]; server != nil {
		return server.Handlers
	}
	return nil
}

// advertised returns a function for Eventually that gives what a replica advertises.
func advertised(replica fixture.Replica) func() []string {
	return func() []string {
		if prefs := replica.Loaded().Prefs; prefs != nil {
			return prefs.AdvertiseServices
		}
		return nil
	}
}

func proxyToWeb() OmegaMatcher {
	return HaveField("Proxy", HavePrefix("http://"+web.Spec.ClusterIP+":80"))
}

func beServedBy(replicas int32) OmegaMatcher { return HaveField("Status.ServingReplicas", replicas) }

func haveNoAddress() OmegaMatcher {
	return HaveField("Status", And(HaveField("FQDN", ""), HaveField("Addresses", BeEmpty()), HaveField("Ports", BeEmpty())))
}

func certificate(name string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: fixture.InProxyNamespace(fqdn(name))}
}

func sharedConfig(group fixture.Group) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: fixture.InProxyNamespace(group.Name() + "-ingress-config")}
}

// inject makes the admin API misbehave until lift is called or the spec ends.
func inject(fault faketailnet.Fault) (lift func()) {
	lift = env.Tailnet.Inject(fault)
	DeferCleanup(lift)
	return lift
}
