// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/cachescope"
	"github.com/tailnet-operator/tailnet-operator/internal/gateway"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/optionalcrd"
)

const serviceIndex = "service"

// input is a kind that the translator reads, and where its objects are.
type input struct {
	kind   gateway.Kind
	cache  cache.Cache
	object client.Object
	// list is nil for a kind that is only read by name.
	list client.ObjectList
	// crd is set for a kind of Gateway API.
	crd *optionalcrd.CRD
	// whole is set if the cache has only the kind's metadata. It is the type in which to read an object from the API server.
	whole client.Object
	// generational is set if a change that matters also changes the generation, the labels or the annotations.
	generational bool
}

type inputs map[gateway.Kind]*input

func accessPolicies(mgr ctrl.Manager) *input {
	return &input{
		kind: gateway.KindAccessPolicy, cache: mgr.GetCache(), generational: true,
		object: &haingressv1alpha1.AccessPolicy{}, list: &haingressv1alpha1.AccessPolicyList{},
	}
}

func newInputs(mgr ctrl.Manager) (inputs, error) {
	references, err := newReferenceCache(mgr)
	if err != nil {
		return nil, fmt.Errorf("set up the cache of what Gateways refer to: %w", err)
	}
	shared := mgr.GetCache()
	metadataOf := func(kind gateway.Kind) client.Object {
		return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: string(kind)}}
	}

	all := inputs{}
	for _, in := range []*input{
		accessPolicies(mgr),
		{kind: gateway.KindIngress, cache: shared, generational: true, object: &networkingv1.Ingress{}, list: &networkingv1.IngressList{}},
		{kind: gateway.KindIngressClass, cache: shared, object: &networkingv1.IngressClass{}},
		{kind: gateway.KindProxyGroup, cache: shared, generational: true, object: &proxyv1alpha1.ProxyGroup{}},
		{kind: gateway.KindProxyGroupPolicy, cache: shared, generational: true, object: &proxyv1alpha1.ProxyGroupPolicy{}, list: &proxyv1alpha1.ProxyGroupPolicyList{}},
		{kind: gateway.KindTailscaleService, cache: shared, object: &haingressv1alpha1.TailscaleService{}},
		{kind: gateway.KindService, cache: shared, object: &corev1.Service{}},
		{kind: gateway.KindEndpointSlice, cache: references, object: &discoveryv1.EndpointSlice{}, list: &discoveryv1.EndpointSliceList{}},
		{kind: gateway.KindNamespace, cache: references, generational: true, object: &corev1.Namespace{}},
		{kind: gateway.KindSecret, cache: references, object: metadataOf(gateway.KindSecret), whole: &corev1.Secret{}},
		{kind: gateway.KindConfigMap, cache: references, object: metadataOf(gateway.KindConfigMap), whole: &corev1.ConfigMap{}},
	} {
		all[in.kind] = in
	}

	for plural, in := range map[string]*input{
		"gatewayclasses":     {kind: gateway.KindGatewayClass, object: &gatewayv1.GatewayClass{}, list: &gatewayv1.GatewayClassList{}},
		"gateways":           {kind: gateway.KindGateway, object: &gatewayv1.Gateway{}, list: &gatewayv1.GatewayList{}},
		"listenersets":       {kind: gateway.KindListenerSet, object: &gatewayv1.ListenerSet{}, list: &gatewayv1.ListenerSetList{}},
		"httproutes":         {kind: gateway.KindHTTPRoute, object: &gatewayv1.HTTPRoute{}, list: &gatewayv1.HTTPRouteList{}},
		"grpcroutes":         {kind: gateway.KindGRPCRoute, object: &gatewayv1.GRPCRoute{}, list: &gatewayv1.GRPCRouteList{}},
		"tlsroutes":          {kind: gateway.KindTLSRoute, object: &gatewayv1.TLSRoute{}, list: &gatewayv1.TLSRouteList{}},
		"tcproutes":          {kind: gateway.KindTCPRoute, object: &gatewayv1.TCPRoute{}, list: &gatewayv1.TCPRouteList{}},
		"referencegrants":    {kind: gateway.KindReferenceGrant, object: &gatewayv1.ReferenceGrant{}, list: &gatewayv1.ReferenceGrantList{}},
		"backendtlspolicies": {kind: gateway.KindBackendTLSPolicy, object: &gatewayv1.BackendTLSPolicy{}, list: &gatewayv1.BackendTLSPolicyList{}},
	} {
		in.cache, in.generational, all[in.kind] = shared, true, in
		if in.crd, err = optionalcrd.Follow(mgr, optionalcrd.Options{Name: plural + "." + gatewayv1.GroupName, Object: in.object}); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func newReferenceCache(mgr ctrl.Manager) (cache.Cache, error) {
	options := cachescope.References()
	options.Scheme, options.Mapper, options.HTTPClient = mgr.GetScheme(), mgr.GetRESTMapper(), mgr.GetHTTPClient()
	references, err := cache.New(mgr.GetConfig(), options)
	if err != nil {
		return nil, err
	}
	err = references.IndexField(context.Background(), &discoveryv1.EndpointSlice{}, serviceIndex, func(slice client.Object) []string {
		return []string{slice.GetLabels()[discoveryv1.LabelServiceName]}
	})
	if err != nil {
		return nil, err
	}
	return references, mgr.Add(references)
}

// checkCached returns an error if the API server has a kind whose objects are not cached yet. A translation would take
// them for deleted. A CRD from an older Gateway API, which lacks the kind's v1, counts as not installed.
func (all inputs) checkCached(mapper apimeta.RESTMapper) error {
	for kind, in := range all {
		if in.available() || !in.crd.Installed() {
			continue
		}
		_, err := mapper.RESTMapping(schema.GroupKind{Group: gatewayv1.GroupName, Kind: string(kind)}, gatewayv1.GroupVersion.Version)
		if !apimeta.IsNoMatchError(err) {
			return fmt.Errorf("the objects of CRD %s are not cached yet", in.crd.Name())
		}
	}
	return nil
}

func (in *input) available() bool { return in.crd == nil || in.crd.State() != optionalcrd.Absent }

// events returns a source of the events of the kind's objects.
func (in *input) events(h handler.EventHandler) source.Source {
	if in.crd != nil {
		return in.crd.Objects(h)
	}
	return source.Kind(in.cache, in.object, h)
}

func (in *input) keyOf(obj client.Object) gateway.Key {
	key := gateway.KeyOf(in.kind, obj)
	if in.kind == gateway.KindEndpointSlice {
		key.Name = obj.GetLabels()[discoveryv1.LabelServiceName]
	}
	return key
}

// find returns a cached object, or nil.
func (in *input) find(ctx context.Context, name client.ObjectKey, opts ...client.GetOption) (client.Object, error) {
	if !in.available() {
		return nil, nil
	}
	return get(ctx, in.cache, name, in.object, opts...)
}

func get(ctx context.Context, from client.Reader, name client.ObjectKey, kind client.Object, opts ...client.GetOption) (client.Object, error) {
	obj := kube.Blank(kind)
	switch err := from.Get(ctx, name, obj, opts...); {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("read %T %q: %w", obj, name, err)
	}
	return obj, nil
}

// read returns the objects that a key stands for. They must not be changed.
func (in *input) read(ctx context.Context, live client.Reader, key gateway.Key) ([]client.Object, error) {
	opts := []client.ListOption{client.InNamespace(key.Namespace), client.UnsafeDisableDeepCopy}
	switch {
	case !in.available():
		return nil, nil
	case key.Name == "":
		return kube.Items(ctx, in.cache, in.list, opts...)
	case in.kind == gateway.KindEndpointSlice:
		return kube.Items(ctx, in.cache, in.list, append(opts, client.MatchingFields{serviceIndex: key.Name})...)
	}

	name := client.ObjectKey{Namespace: key.Namespace, Name: key.Name}
	obj, err := in.find(ctx, name, client.UnsafeDisableDeepCopy)
	if obj != nil && in.whole != nil {
		obj, err = get(ctx, live, name, in.whole)
	}
	if obj == nil {
		return nil, err
	}
	return []client.Object{obj}, nil
}
