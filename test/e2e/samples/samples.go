// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package samples works out from config/samples itself what to wait for and what to fetch, so that the demo and the
// end-to-end suite cover a new sample without being told of it.
package samples

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox"
)

// Directory holds the samples, relative to the top of the repository.
const Directory = "config/samples"

// GatewayDirectory holds those that need Gateway API.
const GatewayDirectory = Directory + "/gateway"

// Sample is an object that the operator acts on.
type Sample struct {
	// FQDN and URL are where the sandbox's tailnet reaches the sample, if it does.
	FQDN, URL string
	// Egress is the Service through which Pods reach the tailnet, if the sample is one.
	Egress string
	// DNSConfig is the sample's name, if it is one.
	DNSConfig string

	object *unstructured.Unstructured
}

// String returns the sample as kubectl names it.
func (s Sample) String() string {
	return strings.ToLower(s.object.GroupVersionKind().GroupKind().String()) + "/" + s.object.GetName()
}

// Parse picks the samples from the output of `kubectl kustomize`, to be applied in a namespace.
func Parse(manifests, namespace string) ([]Sample, error) {
	var samples []Sample
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests))
	for {
		object := &unstructured.Unstructured{}
		if err := decoder.Decode(object); errors.Is(err, io.EOF) {
			return samples, nil
		} else if err != nil {
			return nil, err
		}
		object.SetNamespace(cmp.Or(object.GetNamespace(), namespace)) // Clients ignore it on cluster-scoped kinds.
		sample, ours, err := classify(object)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", sample, err)
		}
		if ours {
			samples = append(samples, sample)
		}
	}
}

func classify(object *unstructured.Unstructured) (sample Sample, ours bool, err error) {
	sample.object = object
	options := intent.Options{IngressClass: "tailscale"}
	switch object.GetKind() {
	case "Service":
		var svc corev1.Service
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &svc)
		want, _ := intent.ParseService(&svc, options)
		switch {
		case want.Direction == intent.Egress:
			sample.Egress = svc.Name
		case want.Direction == intent.Expose && len(svc.Spec.Ports) > 0:
			sample.FQDN = want.Hostname + "." + sandbox.Domain
			address := fmt.Sprintf("%s:%d", sample.FQDN, svc.Spec.Ports[0].Port)
			sample.URL = "http://" + strings.TrimSuffix(address, ":80") + "/"
		}
		return sample, want.Direction != intent.Neither, err
	case "DNSConfig":
		sample.DNSConfig = object.GetName()
	case "Ingress":
		var ing networkingv1.Ingress
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &ing)
		want, _ := intent.ParseIngress(&ing, options)
		sample.FQDN = want.Hostname + "." + sandbox.Domain
		sample.URL = "https://" + sample.FQDN + "/"
		return sample, want.Ours, err
	case "TailscaleService":
		var ts haingressv1alpha1.TailscaleService
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &ts)
		sample.FQDN = intent.Hostname(&ts) + "." + sandbox.Domain
		if slices.ContainsFunc(ts.Spec.Listeners, func(l haingressv1alpha1.Listener) bool { return l.Port == 443 }) {
			sample.URL = "https://" + sample.FQDN + "/"
		}
		return sample, true, err
	}
	return sample, strings.HasSuffix(object.GroupVersionKind().Group, "tailscale.com"), nil
}

// Ready fails, and says why, unless the sample's status says that it works.
func (s Sample) Ready(ctx context.Context, c client.Reader) error {
	live := s.object.DeepCopy()
	if err := c.Get(ctx, client.ObjectKeyFromObject(live), live); err != nil {
		return err
	}
	if live.GetKind() != "Ingress" {
		return rig.CheckReady(live)
	}
	// An Ingress has no conditions.
	if addresses, _, _ := unstructured.NestedSlice(live.Object, "status", "loadBalancer", "ingress"); len(addresses) == 0 {
		return fmt.Errorf("%s has no address", s)
	}
	return nil
}
