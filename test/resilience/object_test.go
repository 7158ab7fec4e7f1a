// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package resilience

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
)

type kind string

const (
	exposed      kind = "exposed Service"
	ingress      kind = "Ingress"
	egress       kind = "egress Service"
	ingressGroup kind = "ingress group"
	routerGroup  kind = "ingress group with routers"
	gateway      kind = "Gateway"
	apiServer    kind = "API server group"
	egressGroup  kind = "egress group"
	connector    kind = "Connector"
	recorder     kind = "Recorder"
	relay        kind = "PeerRelay"
)

// backend is the Service behind every Ingress.
const backend = "backend"

// object is something that a user has written. Names are unique across kinds.
type object struct {
	kind kind
	name string
	// renamed selects the second of its two hostnames, and of its two egress targets or routes.
	renamed  bool
	retagged bool

	// group carries a Service or an Ingress. With none, it has a proxy of its own.
	group string
	// off is set for a Service, an Ingress or a Gateway that asks nothing of the operator.
	off bool
	// replicas is for a kind that is replicated.
	replicas int32
}

func (o object) String() string {
	text := fmt.Sprintf("%s %s as %s, %s", o.kind, o.name, o.hostname(), o.tag())
	switch {
	case o.off:
		return fmt.Sprintf("%s %s, off the tailnet", o.kind, o.name)
	case o.replicated():
		return fmt.Sprintf("%s, with %d replicas", text, o.replicas)
	case o.group != "":
		return text + ", on " + o.group
	}
	return text
}

func (o object) replicated() bool {
	return o.kind != exposed && o.kind != ingress && o.kind != egress && o.kind != gateway
}

func either[T any](second bool, a, b T) T {
	if second {
		return b
	}
	return a
}

// hostname is a prefix if the object is replicated. A Recorder cannot choose one.
func (o object) hostname() string {
	return o.name + either(o.kind == recorder, either(o.renamed, "-a", "-b"), "")
}

func (o object) tag() string    { return either(o.retagged, "tag:k8s", "tag:test-other") }
func (o object) target() string { return either(o.renamed, "100.99.0.1", "100.99.0.2") }
func (o object) route() string  { return either(o.renamed, "10.1.0.0/16", "10.2.0.0/16") }

func (o object) owner() workload.Owner {
	switch key := (types.NamespacedName{Namespace: env.Namespace, Name: o.name}); o.kind {
	case exposed, egress:
		return workload.Owner{Type: workload.OwnerService, NamespacedName: key}
	case ingress:
		return workload.Owner{Type: workload.OwnerIngress, NamespacedName: key}
	case connector:
		return workload.Owner{Type: workload.OwnerConnector, NamespacedName: types.NamespacedName{Name: o.name}}
	case recorder:
		return workload.RecorderOwner(o.name)
	case relay:
		return workload.Owner{Type: workload.OwnerRelay, NamespacedName: types.NamespacedName{Name: o.name}}
	}
	return workload.GroupOwner(o.name)
}

// blank returns the Kubernetes object, less all that edit sets.
func (o object) blank() client.Object {
	switch o.kind {
	case exposed:
		return env.Service(o.name, nil)
	case egress:
		svc := env.ExternalName(o.name, nil)
		svc.Spec.Ports = []corev1.ServicePort{{Port: 80}}
		return svc
	case ingress:
		return env.Ingress(o.name, nil, fixture.Prefix("/", backend))
	case ingressGroup:
		return env.IngressGroup(o.name, 0).Object
	case routerGroup:
		return env.RouterGroup(o.name, 0).Object
	case gateway:
		return env.Gateway(o.name, "")
	case apiServer:
		return env.APIServerGroup(o.name, 0, proxyv1alpha1.APIServerModeNoAuth).Object
	case egressGroup:
		return env.EgressGroup(o.name, 0).Object
	case recorder:
		return fixture.Recorder(o.name)
	case relay:
		return fixture.PeerRelay(o.name)
	}
	return &proxyv1alpha1.Connector{ObjectMeta: metav1.ObjectMeta{Name: o.name}}
}

// edit makes a blank or stored object say what o does.
func (o object) edit(obj client.Object) {
	tags := []proxyv1alpha1.Tag{proxyv1alpha1.Tag(o.tag())}
	switch obj := obj.(type) {
	case *corev1.Service:
		obj.Annotations = o.annotations()
	case *networkingv1.Ingress:
		obj.Annotations, obj.Spec.IngressClassName = o.annotations(), new(either(o.off, "tailscale", "other"))
	case *gatewayv1.Gateway:
		obj.Annotations, obj.Spec.GatewayClassName = o.annotations(), either[gatewayv1.ObjectName](o.off, "tailscale", "other")
	case *proxyv1alpha1.ProxyGroup:
		obj.Spec.Replicas, obj.Spec.HostnamePrefix, obj.Spec.Tags = &o.replicas, o.hostname(), tags
		if o.kind == apiServer {
			obj.Spec.KubeAPIServer.Hostname = o.hostname()
		}
	case *proxyv1alpha1.Recorder:
		obj.Spec.Replicas, obj.Spec.Tags, obj.Spec.Storage.S3 = &o.replicas, tags, &proxyv1alpha1.S3Storage{Bucket: "sessions"}
	case *proxyv1alpha1.PeerRelay:
		obj.Spec = proxyv1alpha1.PeerRelaySpec{
			Replicas: &o.replicas, HostnamePrefix: o.hostname(), Tags: tags, StaticEndpoints: []string{either(o.renamed, "192.0.2.1:1", "192.0.2.2:2")},
		}
	case *proxyv1alpha1.Connector:
		obj.Spec = proxyv1alpha1.ConnectorSpec{
			Replicas: &o.replicas, HostnamePrefix: o.hostname(), Tags: tags,
			SubnetRouter: &proxyv1alpha1.SubnetRouter{AdvertiseRoutes: []proxyv1alpha1.Route{proxyv1alpha1.Route(o.route())}},
		}
	}
}

func (o object) annotations() fixture.Annotations {
	annotations := fixture.Annotations{}
	set := func(when bool, key intent.Key, value string) {
		if when && !o.off {
			annotations[string(key)] = value
		}
	}
	hasName := o.kind != egress || o.group == ""
	set(hasName, intent.KeyHostname, o.hostname())
	set(hasName, intent.KeyTags, o.tag())
	set(o.group != "", intent.KeyProxyGroup, o.group)
	set(o.kind == exposed, intent.KeyExpose, "true")
	set(o.kind == egress, intent.KeyTailnetIP, o.target())
	return annotations
}

// lines puts each of values on a line of its own.
func lines[T any](values []T) string {
	var text strings.Builder
	for _, value := range values {
		fmt.Fprintln(&text, " ", value)
	}
	return text.String()
}
