// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package kubelet

import (
	"context"
	"errors"
	"path"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ErrKilled is the cause of a Program's context ending when it gets no chance to shut down.
var ErrKilled = errors.New("killed")

// CleanExit is the reason a Program gives for ending with exit code 0.
type CleanExit string

func (e CleanExit) Error() string { return string(e) }

// wakeup is a level-triggered signal: sends coalesce and never block.
type wakeup chan struct{}

func (w wakeup) send() {
	select {
	case w <- struct{}{}:
	default:
	}
}

// Container is one run of a Program, and what the Program can see of its Pod.
type Container struct {
	// Pod is the Pod as it was when the container started.
	Pod *corev1.Pod
	// Spec is the container's own part of Pod.
	Spec *corev1.Container
	// Env is the resolved environment.
	Env map[string]string

	worker     *worker
	mounts     []mount
	wake       wakeup
	signal     context.CancelCauseFunc
	healthPort atomic.Int32
	startedAt  metav1.Time
	exited     chan *corev1.ContainerStateTerminated
}

type mount struct {
	path, volume string
	// frozen is set for a subPath mount, which kubelet never refreshes.
	frozen *snapshot
}

// Directory is a directory of a container at one moment.
type Directory struct {
	// Files holds the content of the entries that are not directories.
	Files map[string][]byte
	// Version changes whenever a watch on the directory would fire. Only the root of a mounted
	// volume ever changes: kubelet swaps a symlink there, and touches nothing below it.
	Version int
}

// Changed fires after a volume or a hold may have changed.
func (c *Container) Changed() <-chan struct{} { return c.wake }

// Wake makes Changed fire, for a Program that watches something itself.
func (c *Container) Wake() { c.wake.send() }

// SetHealthy declares that /healthz now answers 200 on the Pod's address at this port.
func (c *Container) SetHealthy(port int32) {
	c.healthPort.Store(port)
	c.worker.wake.send()
}

// ReadDir returns a directory, and whether it exists.
func (c *Container) ReadDir(name string) (Directory, bool) {
	name = path.Clean(name)
	dir, exists := Directory{Files: map[string][]byte{}}, false
	volumes := *c.worker.volumes.Load()
	for _, m := range c.mounts {
		if !within(name, m.path) && path.Dir(m.path) != name {
			continue
		}
		volume := m.frozen
		if volume == nil {
			volume = volumes[m.volume]
		}
		if m.path == name {
			dir.Version = volume.version
		}
		exists = exists || within(m.path, name)
		for relative, content := range volume.files {
			if file := path.Join(m.path, relative); path.Dir(file) == name {
				dir.Files[path.Base(file)], exists = content, true
			}
		}
	}
	return dir, exists
}

func within(name, dir string) bool { return name == dir || strings.HasPrefix(name, dir+"/") }

// ready evaluates the readiness probe. Only HTTP probes can fail.
func (c *Container) ready() bool {
	probe := c.Spec.ReadinessProbe
	if probe == nil || probe.HTTPGet == nil {
		return true
	}
	port := probe.HTTPGet.Port.IntVal
	for _, declared := range c.Spec.Ports {
		if declared.Name != "" && declared.Name == probe.HTTPGet.Port.StrVal {
			port = declared.ContainerPort
		}
	}
	return port != 0 && port == c.healthPort.Load() && (probe.HTTPGet.Path == "/healthz" || probe.HTTPGet.Path == "/readyz")
}

func (w *worker) newContainer(ctx context.Context, pod *corev1.Pod, spec *corev1.Container) (*Container, error) {
	env, err := w.environment(ctx, pod, spec)
	if err != nil {
		return nil, err
	}
	c := &Container{
		Pod: pod, Spec: spec, Env: env,
		worker:    w,
		wake:      make(wakeup, 1),
		startedAt: metav1.Now(),
		exited:    make(chan *corev1.ContainerStateTerminated, 1),
	}
	for _, declared := range spec.VolumeMounts {
		m := mount{path: path.Clean(declared.MountPath), volume: declared.Name}
		if sub := declared.SubPath + expand(declared.SubPathExpr, env); sub != "" {
			m.frozen = (*w.volumes.Load())[m.volume].subPath(path.Clean(sub))
		}
		c.mounts = append(c.mounts, m)
	}
	return c, nil
}

func (w *worker) startSidecars(ctx context.Context, pod *corev1.Pod) {
	for i := 1; i < len(pod.Spec.Containers) && w.kubelet.Sidecar != nil; i++ {
		c, err := w.newContainer(ctx, pod, &pod.Spec.Containers[i])
		w.kubelet.running.Go(func() {
			if err == nil {
				err = w.kubelet.Sidecar(ctx, c)
			}
			if err != nil {
				w.log.Error(err, "A sidecar failed")
			}
		})
	}
}

// startContainer runs the Program in the Pod's first container.
func (w *worker) startContainer(ctx context.Context, pod *corev1.Pod) error {
	c, err := w.newContainer(ctx, pod, &pod.Spec.Containers[0])
	if err != nil {
		return err
	}
	ctx, c.signal = context.WithCancelCause(context.WithoutCancel(ctx))
	w.container.Store(c)
	go func() {
		err := w.kubelet.Program(ctx, c)
		exit := &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: c.startedAt, FinishedAt: metav1.Now()}
		switch cause := context.Cause(ctx); {
		case errors.Is(cause, ErrKilled):
			exit.ExitCode, exit.Reason, exit.Message = 137, "Error", cause.Error()
		case errors.As(err, new(CleanExit)):
			exit.Message = err.Error()
		case err != nil && cause == nil:
			exit.ExitCode, exit.Reason, exit.Message = 1, "Error", err.Error()
		}
		c.signal(nil)
		c.exited <- exit
	}()
	return nil
}
