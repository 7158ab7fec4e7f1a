// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package kubelet simulates the scheduler and the kubelet of a one-node cluster, for Pods of StatefulSets.
package kubelet

import (
	"context"
	"encoding/binary"
	"fmt"
	"net/netip"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/test/fakeproxy/internal/hold"
)

// NodeName is the one node's name.
const NodeName = "fake-node"

// Program is what a Pod's first container runs. It should return soon after ctx ends, which simulates
// SIGTERM. Nil or a CleanExit is exit code 0, and any other error is exit code 1.
type Program func(ctx context.Context, container *Container) error

// Config configures a Kubelet.
type Config struct {
	API        kubernetes.Interface
	IPFamilies []corev1.IPFamily
	Holds      *hold.Set
	Program    Program
	// Sidecar, if set, runs in each of the other containers. It is not restarted, and ends with the Pod.
	Sidecar Program
}

// Kubelet runs each Pod in a goroutine that sleeps until something happens to it.
type Kubelet struct {
	Config
	// StaleRefresh makes the first refresh after each change deliver the old content.
	StaleRefresh atomic.Bool

	missingImages sync.Map
	lastAddress   atomic.Uint32
	running       sync.WaitGroup

	mu      sync.Mutex
	workers map[string]*worker
}

// Start creates the Node, and runs Pods until ctx ends.
func Start(ctx context.Context, config Config, factory informers.SharedInformerFactory) (*Kubelet, error) {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: NodeName, Labels: map[string]string{corev1.LabelHostname: NodeName}},
		Status: corev1.NodeStatus{
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
	_, err := config.API.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{})
	if client.IgnoreAlreadyExists(err) != nil {
		return nil, fmt.Errorf("creating the Node: %w", err)
	}
	k := &Kubelet{Config: config, workers: map[string]*worker{}}
	_, err = factory.Core().V1().Pods().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(obj any) { k.observe(ctx, obj.(*corev1.Pod)) },
		UpdateFunc: func(_, obj any) { k.observe(ctx, obj.(*corev1.Pod)) },
		DeleteFunc: k.forget,
	})
	return k, err
}

// Wait returns when every Pod has stopped. The informers must have stopped first.
func (k *Kubelet) Wait() { k.running.Wait() }

func (k *Kubelet) observe(ctx context.Context, pod *corev1.Pod) {
	k.mu.Lock()
	defer k.mu.Unlock()
	previous := k.workers[pod.Name]
	if previous != nil && previous.pod.Load().UID == pod.UID {
		previous.pod.Store(pod)
		previous.wake.send()
		return
	}
	if previous != nil {
		previous.cancel()
	}
	if owner := metav1.GetControllerOf(pod); owner == nil || owner.Kind != "StatefulSet" {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	w := newWorker(k, pod, cancel)
	k.workers[pod.Name] = w
	k.running.Go(func() {
		defer close(w.done)
		// A force-deleted Pod must be off the tailnet before its replacement logs in as the same device.
		if previous != nil {
			<-previous.done
		}
		w.run(ctx)
	})
}

func (k *Kubelet) forget(obj any) {
	name, err := cache.DeletionHandlingObjectToName(obj)
	if err != nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	w := k.workers[name.Name]
	if w == nil {
		return
	}
	w.cancel()
	k.running.Go(func() {
		<-w.done
		k.mu.Lock()
		defer k.mu.Unlock()
		if k.workers[name.Name] == w {
			delete(k.workers, name.Name)
		}
	})
}

// each visits the Pods that name selects, wakes them, and returns how many there were.
func (k *Kubelet) each(name string, visit func(*worker)) int {
	k.mu.Lock()
	defer k.mu.Unlock()
	count := 0
	for pod, w := range k.workers {
		if hold.Selects(name, pod) {
			visit(w)
			w.wake.send()
			count++
		}
	}
	return count
}

// Wake makes the selected Pods and their programs check the holds again.
func (k *Kubelet) Wake(name string) {
	k.each(name, func(w *worker) {
		if c := w.container.Load(); c != nil {
			c.wake.send()
		}
	})
}

// Refresh brings the selected Pods' volumes up to date, and returns how many Pods it selected.
func (k *Kubelet) Refresh(name string) int {
	return k.each(name, func(w *worker) { w.refreshWanted.Store(true) })
}

// Kill ends the selected Pods' programs with SIGKILL, and returns how many were running.
func (k *Kubelet) Kill(name string) int {
	killed := 0
	k.each(name, func(w *worker) {
		if c := w.container.Load(); c != nil {
			c.signal(ErrKilled)
			killed++
		}
	})
	return killed
}

// LoseNode makes kubelet ignore the selected Pods for the rest of their lives, and returns how many it selected.
func (k *Kubelet) LoseNode(name string) int {
	return k.each(name, func(w *worker) { w.nodeLost.Store(true) })
}

// LastExit returns how the Pod's program last ended, or nil.
func (k *Kubelet) LastExit(pod string) *corev1.ContainerStateTerminated {
	k.mu.Lock()
	defer k.mu.Unlock()
	if w := k.workers[pod]; w != nil {
		return w.lastExit.Load().DeepCopy()
	}
	return nil
}

// SetImageMissing decides whether pulling an image fails.
func (k *Kubelet) SetImageMissing(image string, missing bool) {
	if missing {
		k.missingImages.Store(image, nil)
		return
	}
	k.missingImages.Delete(image)
	k.Wake("")
}

// allocateAddresses uses the ranges reserved for benchmarks, which no real host has.
func (k *Kubelet) allocateAddresses() []corev1.PodIP {
	n := k.lastAddress.Add(1)
	addresses := make([]corev1.PodIP, len(k.IPFamilies))
	for i, family := range k.IPFamilies {
		raw := netip.MustParseAddr("198.18.0.0").AsSlice()
		if family == corev1.IPv6Protocol {
			raw = netip.MustParseAddr("2001:2::").AsSlice()
		}
		low := raw[len(raw)-4:]
		binary.BigEndian.PutUint32(low, binary.BigEndian.Uint32(low)+n)
		address, _ := netip.AddrFromSlice(raw)
		addresses[i].IP = address.String()
	}
	return addresses
}
