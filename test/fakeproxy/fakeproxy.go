// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package fakeproxy simulates what envtest lacks to turn a StatefulSet into a working proxy: the
// StatefulSet controller, the garbage collector, a kubelet and the stock Tailscale image.
//
// It knows nothing of the operator. In its namespace, it runs the first container of every Pod of a
// StatefulSet as a proxy, with the permissions of the Pod's ServiceAccount. The cases of
// test/proxycontract check that this proxy behaves like the stock one. A container whose command is
// /tsrecorder runs as the session recorder instead, which no contract checks.
//
// It differs from the real programs on purpose in these ways:
//
//   - No traffic flows and nothing listens on a Pod's address. Readiness probes are evaluated, not sent.
//   - Volumes refresh only when the Pod's annotations change or a test asks, never on a timer.
//   - Waits are short: restarts back off to 2 s, a failed certificate is retried after 1 s, and
//     shutdown is immediate. Time-outs on boot and on waiting for a key never expire.
//   - A single proxy gets its own certificate when it loads its serve config, not at its first handshake.
//   - What a proxy does hourly it does at once, and what it does daily it does when a test asks.
package fakeproxy

import (
	"context"
	"errors"
	"sync"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/tailnet-operator/tailnet-operator/test/fakeproxy/internal/garbage"
	"github.com/tailnet-operator/tailnet-operator/test/fakeproxy/internal/hold"
	"github.com/tailnet-operator/tailnet-operator/test/fakeproxy/internal/kubelet"
	"github.com/tailnet-operator/tailnet-operator/test/fakeproxy/internal/proxy"
	"github.com/tailnet-operator/tailnet-operator/test/fakeproxy/internal/statefulset"
	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
)

// NodeName is the Node that every Pod is bound to.
const NodeName = kubelet.NodeName

// Sidecar is a container beside a proxy.
type Sidecar = *kubelet.Container

// Options configures Proxies.
type Options struct {
	// Namespace is where StatefulSets are run. Garbage is collected in every namespace.
	Namespace string
	// Tailnet is the tailnet that proxies join by default. See AddTailnet.
	Tailnet *faketailnet.Tailnet
	// IPFamilies are the families of each Pod's addresses, primary first. The default is IPv4 alone.
	IPFamilies []corev1.IPFamily
	// RunSidecar, if set, is called once for each container of a Pod but the first. It should return soon after ctx ends.
	// In place of a token, a ServiceAccount's token Secret holds the account's name.
	RunSidecar func(ctx context.Context, sidecar Sidecar) error
	// Logger logs container exits and, at level 1, retries. The default discards them.
	Logger logr.Logger
}

// Proxies is the running simulation. Its methods are safe for concurrent use.
type Proxies struct {
	holds   hold.Set
	image   proxy.Image
	kubelet *kubelet.Kubelet
	stop    func()
}

// Start runs the simulation with a cluster admin's config until Stop. Custom resources are
// garbage-collected only if their CRDs are already installed.
func Start(admin *rest.Config, options Options) (*Proxies, error) {
	if options.Namespace == "" || options.Tailnet == nil {
		return nil, errors.New("fakeproxy needs a Namespace and a Tailnet")
	}
	if len(options.IPFamilies) == 0 {
		options.IPFamilies = []corev1.IPFamily{corev1.IPv4Protocol}
	}
	config := rest.CopyConfig(admin)
	config.QPS, config.UserAgent, config.ContentType = -1, "fakeproxy", runtime.ContentTypeProtobuf
	config.WarningHandler = rest.NoWarnings{}
	api, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	metadataAPI, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	trim := cache.TransformStripManagedFields()
	objects := informers.NewSharedInformerFactoryWithOptions(api, 0,
		informers.WithNamespace(options.Namespace), informers.WithTransform(trim))
	owners := metadatainformer.NewSharedInformerFactoryWithOptions(metadataAPI, 0, metadatainformer.WithTransform(trim))

	sets, err := statefulset.New(api, objects)
	if err != nil {
		return nil, err
	}
	collector, err := garbage.New(metadataAPI, api.Discovery(), owners)
	if err != nil {
		return nil, err
	}
	p := &Proxies{}
	p.image.Admin, p.image.DefaultTailnet, p.image.Holds = config, options.Tailnet, &p.holds
	ctx, cancel := context.WithCancel(logr.NewContext(context.Background(), options.Logger))
	p.kubelet, err = kubelet.Start(ctx,
		kubelet.Config{API: api, IPFamilies: options.IPFamilies, Holds: &p.holds, Program: p.image.Run, Sidecar: options.RunSidecar}, objects)
	if err != nil {
		cancel()
		return nil, err
	}

	objects.Start(ctx.Done())
	owners.Start(ctx.Done())
	var controllers sync.WaitGroup
	controllers.Go(func() {
		objects.WaitForCacheSync(ctx.Done())
		sets.Run(ctx)
	})
	controllers.Go(func() {
		owners.WaitForCacheSync(ctx.Done())
		collector.Run(ctx)
	})
	p.stop = func() {
		cancel()
		controllers.Wait()
		objects.Shutdown()
		owners.Shutdown()
		p.kubelet.Wait()
	}
	return p, nil
}

// AddTailnet makes a proxy join tailnet if its config names serverURL as the control plane.
func (p *Proxies) AddTailnet(serverURL string, tailnet *faketailnet.Tailnet) {
	p.image.AddTailnet(serverURL, tailnet)
}

// Stop kills every proxy, and returns once the whole simulation has stopped.
func (p *Proxies) Stop() { p.stop() }
