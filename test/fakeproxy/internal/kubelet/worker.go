// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package kubelet

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/test/fakeproxy/internal/hold"
)

// Kubernetes backs off from 10 s to 5 min. This back-off also doubles, but is short enough for tests.
const (
	minBackOff = 100 * time.Millisecond
	maxBackOff = 2 * time.Second
)

func backOff(failures int32) time.Duration { return min(minBackOff<<min(failures, 8), maxBackOff) }

// worker runs one Pod. Only its goroutine uses the fields that are not atomic.
type worker struct {
	kubelet *Kubelet
	cancel  context.CancelFunc
	done    chan struct{}
	wake    wakeup

	pod           atomic.Pointer[corev1.Pod]
	volumes       atomic.Pointer[map[string]*snapshot]
	container     atomic.Pointer[Container]
	lastExit      atomic.Pointer[corev1.ContainerStateTerminated]
	refreshWanted atomic.Bool
	nodeLost      atomic.Bool

	log         logr.Logger
	bound       bool
	addresses   []corev1.PodIP
	annotations map[string]string // as of the last refresh
	servedStale bool
	waiting     corev1.ContainerStateWaiting
	starts      int32
	restartAt   time.Time
	reported    corev1.PodStatus
}

func newWorker(k *Kubelet, pod *corev1.Pod, cancel context.CancelFunc) *worker {
	w := &worker{kubelet: k, cancel: cancel, done: make(chan struct{}), wake: make(wakeup, 1)}
	w.pod.Store(pod)
	return w
}

// run returns when ctx ends, which is when the Pod object is gone.
func (w *worker) run(ctx context.Context) {
	w.log = logr.FromContextOrDiscard(ctx).WithValues("pod", w.pod.Load().Name)
	ctx = logr.NewContext(ctx, w.log)
	var failures int32
	for ctx.Err() == nil {
		var retry <-chan time.Time
		if err := w.sync(ctx, w.pod.Load()); err != nil {
			w.log.V(1).Info("Retrying", "reason", err)
			retry = time.After(backOff(failures))
			failures++
		} else if failures = 0; w.waiting.Reason == reasonBackOff {
			retry = time.After(time.Until(w.restartAt))
		}
		var exited <-chan *corev1.ContainerStateTerminated
		if c := w.container.Load(); c != nil {
			exited = c.exited
		}
		select {
		case exit := <-exited:
			w.log.Info("Container exited", "code", exit.ExitCode, "message", exit.Message)
			w.container.Store(nil)
			w.lastExit.Store(exit)
			w.restartAt = time.Now().Add(backOff(w.starts - 1))
		case <-retry:
		case <-w.wake:
		case <-ctx.Done():
		}
	}
	if c := w.container.Swap(nil); c != nil {
		c.signal(ErrKilled)
		<-c.exited
	}
}

func (w *worker) sync(ctx context.Context, pod *corev1.Pod) error {
	w.waiting = corev1.ContainerStateWaiting{}
	if w.nodeLost.Load() {
		return w.reportNodeLost(ctx, pod)
	}
	if pod.DeletionTimestamp != nil {
		return w.terminate(ctx, pod)
	}
	if err := w.bind(ctx, pod); err != nil {
		return err
	}
	startErr := w.ensureRunning(ctx, pod)
	if err := w.report(ctx, pod); err != nil {
		return err
	}
	return startErr
}

func (w *worker) bind(ctx context.Context, pod *corev1.Pod) error {
	if w.bound || pod.Spec.NodeName != "" {
		return nil
	}
	err := w.kubelet.API.CoreV1().Pods(pod.Namespace).Bind(ctx, &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID},
		Target:     corev1.ObjectReference{Kind: "Node", Name: NodeName},
	}, metav1.CreateOptions{})
	w.bound = err == nil
	return err
}

// ensureRunning starts the container, or records in w.waiting why it cannot.
func (w *worker) ensureRunning(ctx context.Context, pod *corev1.Pod) error {
	if err := w.syncVolumes(ctx, pod); err != nil {
		w.waiting = corev1.ContainerStateWaiting{Reason: reasonCreating, Message: err.Error()}
		return err
	}
	if w.container.Load() != nil {
		return nil
	}
	if w.addresses == nil {
		w.addresses = w.kubelet.allocateAddresses()
	}
	for _, spec := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if w.starts == 0 && w.imageMissing(spec) {
			w.waiting = corev1.ContainerStateWaiting{
				Reason: reasonPull, Message: fmt.Sprintf("failed to pull image %q: not found", spec.Image),
			}
			return nil
		}
	}
	if time.Now().Before(w.restartAt) {
		w.waiting = corev1.ContainerStateWaiting{Reason: reasonBackOff, Message: "back-off restarting failed container"}
		return nil
	}
	if err := w.startContainer(ctx, pod); err != nil {
		w.waiting = corev1.ContainerStateWaiting{Reason: "CreateContainerConfigError", Message: err.Error()}
		return err
	}
	if w.starts++; w.starts == 1 {
		w.startSidecars(ctx, pod)
	}
	return nil
}

func (w *worker) imageMissing(spec corev1.Container) bool {
	_, missing := w.kubelet.missingImages.Load(spec.Image)
	return missing
}

// terminate stops the container and then removes the Pod. A hold keeps the Pod object, and keeps
// the program running too if it has a pre-stop hook. As in Kubernetes, volumes no longer refresh.
func (w *worker) terminate(ctx context.Context, pod *corev1.Pod) error {
	held := w.kubelet.Holds.Has(hold.Termination, pod.Name)
	if c := w.container.Load(); c != nil {
		if hooks := c.Spec.Lifecycle; !held || hooks == nil || hooks.PreStop == nil {
			c.signal(nil)
		}
		return client.IgnoreNotFound(w.report(ctx, pod))
	}
	if held {
		return client.IgnoreNotFound(w.report(ctx, pod))
	}
	options := metav1.NewPreconditionDeleteOptions(string(pod.UID))
	options.GracePeriodSeconds = new(int64)
	err := w.kubelet.API.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *options)
	if apierrors.IsConflict(err) {
		return nil // already replaced
	}
	return client.IgnoreNotFound(err)
}
