// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package inspect answers questions about a cluster for kubectl-tailnet. It stores nothing.
package inspect

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dnsv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/dns/v1alpha1"
	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/install"
	"github.com/tailnet-operator/tailnet-operator/internal/kinds"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
	"github.com/tailnet-operator/tailnet-operator/internal/pause"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// Cluster is what one user can see of a cluster, at one moment.
type Cluster struct {
	Operator install.Operator
	// Hidden names the kinds that the user may not list, each with its namespace if that is not the one that was read.
	Hidden []string

	// namespace is where users' objects were read. It is empty for all namespaces.
	namespace        string
	client           owned.Client
	upstreamOperator *appsv1.Deployment
	// unreviewed is set if a Deployment may be Tailscale's own operator, and its permissions could not be checked.
	unreviewed error

	services   table[*corev1.Service]
	ingresses  table[*networkingv1.Ingress]
	tailscale  table[*haingressv1alpha1.TailscaleService]
	groups     table[*proxyv1alpha1.ProxyGroup]
	classes    table[*proxyv1alpha1.ProxyClass]
	tailnets   table[*proxyv1alpha1.Tailnet]
	dnsConfigs table[*dnsv1alpha1.DNSConfig]
	secrets    table[*corev1.Secret]
	gatewayAPI
	// fleets has the objects of each kind in kinds.WithFleet, by the name of the kind.
	fleets map[string]table[client.Object]

	// These are nil if they are hidden.
	pods map[workload.Owner][]*corev1.Pod
	// endpoints counts the ready addresses of each Service.
	endpoints map[types.NamespacedName]int
	// egressReplicas counts the replicas that forward each egress Service.
	egressReplicas map[egressRoute]int32

	// balancers has the Services that were generated for the proxies. It is read only if there is a PeerRelay.
	balancers table[*corev1.Service]
	// s3Secrets says of each Secret that a Recorder names whether it exists. It lacks those that are hidden.
	s3Secrets map[string]bool

	// reports has the parsed state Secrets.
	reports map[types.NamespacedName]proxyconfig.Report
	// ingressEvents stands in for the conditions that an Ingress lacks.
	ingressEvents history

	// detailed is set once ReadDetails has filled in the fields below it.
	detailed    bool
	userPods    table[*corev1.Pod]
	groupEvents history
}

// egressRoute is an egress Service on one ProxyGroup. A Service is on two while it moves.
type egressRoute struct {
	service types.NamespacedName
	group   string
}

// table holds the objects of one kind. It is nil if they are hidden.
type table[T client.Object] map[types.NamespacedName]T

func (t table[T]) get(namespace, name string) T {
	return t[types.NamespacedName{Namespace: namespace, Name: name}]
}

func (t table[T]) sorted() []T {
	return slices.SortedFunc(maps.Values(t), func(a, b T) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
}

// as returns the same table with a more specific type.
func as[T client.Object](untyped table[client.Object]) table[T] {
	if untyped == nil {
		return nil
	}
	typed := make(table[T], len(untyped))
	for key, obj := range untyped {
		typed[key] = obj.(T)
	}
	return typed
}

// loader lists one kind after another, and keeps the first error.
type loader struct {
	*Cluster
	err error
}

func load[T client.Object](ctx context.Context, l *loader, kind client.ObjectList, opts ...client.ListOption) table[T] {
	if l.err != nil {
		return nil
	}
	items, err := kube.Items(ctx, l.client, kind, opts...)
	gvk, _ := l.client.GroupVersionKindFor(kind)
	isHidden := l.hides(l.scoped(strings.TrimSuffix(gvk.Kind, "List"), (&client.ListOptions{}).ApplyOptions(opts).Namespace), err)
	if isHidden {
		return nil
	}
	loaded := make(table[T], len(items))
	for _, item := range items {
		loaded[client.ObjectKeyFromObject(item)] = item.(T)
	}
	return loaded
}

// scoped returns how Hidden names a kind that was listed in a namespace.
func (l *loader) scoped(kind, namespace string) string {
	if namespace == "" || namespace == l.namespace {
		return kind
	}
	return kind + " in " + namespace
}

// hides records the error of a list call, and reports whether the user may not list the kind. A kind whose CRD is not
// installed is no error.
func (l *loader) hides(kind string, err error) bool {
	switch {
	case apierrors.IsForbidden(err):
		if !slices.Contains(l.Hidden, kind) {
			l.Hidden = append(l.Hidden, kind)
		}
		return true
	case !apimeta.IsNoMatchError(err):
		l.err = cmp.Or(l.err, err)
	}
	return false
}

// Read takes a snapshot of a cluster. It reads users' objects in namespace, or in all namespaces if that is empty.
func Read(ctx context.Context, c owned.Client, namespace string) (*Cluster, error) {
	l := &loader{Cluster: &Cluster{client: c, namespace: namespace}}
	var err error
	l.Operator, err = install.Find(ctx, c)
	l.hides("Deployment", err)
	if err == nil {
		l.upstreamOperator, l.err = pause.FindUpstream(ctx, c, l.proxyNamespace())
		if errors.Is(l.err, pause.ErrUnreviewed) {
			l.unreviewed, l.err = l.err, nil
		}
	}

	users := client.InNamespace(namespace)
	l.services = load[*corev1.Service](ctx, l, &corev1.ServiceList{}, users)
	l.ingresses = load[*networkingv1.Ingress](ctx, l, &networkingv1.IngressList{}, users)
	l.tailscale = load[*haingressv1alpha1.TailscaleService](ctx, l, &haingressv1alpha1.TailscaleServiceList{}, users)
	l.fleets = map[string]table[client.Object]{}
	for _, kind := range kinds.WithFleet() {
		var scope client.InNamespace
		if kind.Namespaced {
			scope = users
		}
		l.fleets[kind.Kind] = load[client.Object](ctx, l, kind.NewList(), scope)
	}
	l.groups = as[*proxyv1alpha1.ProxyGroup](l.fleets[groupKind.Kind])
	l.classes = load[*proxyv1alpha1.ProxyClass](ctx, l, &proxyv1alpha1.ProxyClassList{})
	l.tailnets = load[*proxyv1alpha1.Tailnet](ctx, l, &proxyv1alpha1.TailnetList{})
	l.dnsConfigs = load[*dnsv1alpha1.DNSConfig](ctx, l, &dnsv1alpha1.DNSConfigList{})
	l.countEndpoints(load[*discoveryv1.EndpointSlice](ctx, l, &discoveryv1.EndpointSliceList{}, users))
	l.loadGatewayAPI(ctx)
	l.ingressEvents = l.readEvents(ctx, namespace, "Ingress")

	generated := []client.ListOption{client.InNamespace(l.proxyNamespace()), client.MatchingLabels{workload.LabelManagedBy: workload.ManagedBy}}
	l.secrets = load[*corev1.Secret](ctx, l, &corev1.SecretList{}, generated...)
	l.groupPods(load[*corev1.Pod](ctx, l, &corev1.PodList{}, generated...))
	l.indexEgressSlices(load[*discoveryv1.EndpointSlice](ctx, l, &discoveryv1.EndpointSliceList{}, generated...))
	if len(l.fleets[relayKind.Kind]) > 0 {
		l.balancers = load[*corev1.Service](ctx, l, &corev1.ServiceList{}, generated...)
	}
	l.findS3Secrets(ctx)
	l.parseReports()
	return l.Cluster, l.err
}

// ReadDetails adds what is worth reading only to explain one object: the Pods behind the backends, and the Events of
// the ProxyGroups.
func (c *Cluster) ReadDetails(ctx context.Context) error {
	l := &loader{Cluster: c}
	c.detailed, c.userPods = true, load[*corev1.Pod](ctx, l, &corev1.PodList{}, client.InNamespace(c.namespace))
	if len(c.groups) > 0 {
		c.groupEvents = l.readEvents(ctx, metav1.NamespaceDefault, groupKind.Kind)
	}
	return l.err
}

func (c *Cluster) proxyNamespace() string { return c.Operator.Get(install.ProxyNamespace) }

func (c *Cluster) groupPods(all table[*corev1.Pod]) {
	if all == nil {
		return
	}
	c.pods = map[workload.Owner][]*corev1.Pod{}
	for _, pod := range all.sorted() {
		owner, _ := workload.OwnerOf(pod)
		c.pods[owner] = append(c.pods[owner], pod)
	}
}

func (c *Cluster) parseReports() {
	c.reports = map[types.NamespacedName]proxyconfig.Report{}
	for key, secret := range c.secrets {
		switch owner, _ := workload.OwnerOf(secret); {
		case secret.Labels[workload.LabelSecretType] != string(workload.StateSecret):
		case owner.Type == workload.OwnerRecorder:
			c.reports[key] = proxyconfig.ParseRecorderReport(secret.Data)
		default:
			c.reports[key] = proxyconfig.ParseReport(secret.Data)
		}
	}
}

// indexEgressSlices counts the distinct Pods in the EndpointSlices that the operator wrote for each egress Service.
func (c *Cluster) indexEgressSlices(generated table[*discoveryv1.EndpointSlice]) {
	if generated == nil {
		return
	}
	replicas := map[egressRoute]sets.Set[types.UID]{}
	for _, slice := range generated {
		owner, _ := workload.OwnerOf(slice)
		route := egressRoute{service: owner.NamespacedName, group: slice.Annotations[workload.AnnotationGroup]}
		for _, endpoint := range slice.Endpoints {
			if owner.Type == workload.OwnerService && endpoint.TargetRef != nil {
				replicas[route] = replicas[route].Union(sets.New(endpoint.TargetRef.UID))
			}
		}
	}
	c.egressReplicas = make(map[egressRoute]int32, len(replicas))
	for route, uids := range replicas {
		c.egressReplicas[route] = int32(len(uids))
	}
}

// countEndpoints counts the family that has the most, since a dual-stack Pod is in both.
func (c *Cluster) countEndpoints(all table[*discoveryv1.EndpointSlice]) {
	if all == nil {
		return
	}
	type family struct {
		service     types.NamespacedName
		addressType discoveryv1.AddressType
	}
	counts := map[family]int{}
	c.endpoints = map[types.NamespacedName]int{}
	for _, slice := range all {
		key := family{types.NamespacedName{Namespace: slice.Namespace, Name: slice.Labels[discoveryv1.LabelServiceName]}, slice.AddressType}
		for _, endpoint := range slice.Endpoints {
			if ptr.Deref(endpoint.Conditions.Ready, true) {
				counts[key]++
			}
		}
		c.endpoints[key.service] = max(c.endpoints[key.service], counts[key])
	}
}
