// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package rig

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"tailscale.com/client/tailscale/v2"
)

// ProxyPods returns the Pods that run for an object. A cluster-scoped object's key has no namespace.
func (r *Rig) ProxyPods(ctx context.Context, parent client.ObjectKey) ([]corev1.Pod, error) {
	// The labels are spelt out instead of imported, because users select on them too and they must not change.
	labels := client.MatchingLabels{"tailscale.com/parent-resource": parent.Name}
	if parent.Namespace != "" {
		labels["tailscale.com/parent-resource-ns"] = parent.Namespace
	}
	var pods corev1.PodList
	err := r.Client.List(ctx, &pods, client.InNamespace(ProxyNamespace), labels)
	return pods.Items, err
}

// ProxyPod returns the Pod of an object that has a single proxy.
func (r *Rig) ProxyPod(ctx context.Context, parent client.ObjectKey) (*corev1.Pod, error) {
	pods, err := r.ProxyPods(ctx, parent)
	if err != nil {
		return nil, err
	}
	if len(pods) != 1 {
		return nil, fmt.Errorf("%s has %d proxy Pods, not one", parent, len(pods))
	}
	return &pods[0], nil
}

// Restarts returns, by Pod UID, how often the containers of an object's proxies have restarted.
// Two results are equal only if nothing was replaced or restarted between them.
func (r *Rig) Restarts(ctx context.Context, parent client.ObjectKey) (map[types.UID]int32, error) {
	pods, err := r.ProxyPods(ctx, parent)
	if err != nil {
		return nil, err
	}
	restarts := map[types.UID]int32{}
	for _, pod := range pods {
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			restarts[pod.UID] += container.RestartCount
		}
	}
	if len(restarts) == 0 {
		return nil, fmt.Errorf("%s has no proxy that has started", parent)
	}
	return restarts, nil
}

// Tailscale runs the tailscale CLI in a proxy's Pod, and returns its standard output.
func (r *Rig) Tailscale(ctx context.Context, pod string, args ...string) (string, error) {
	output, err := r.Kubectl(ctx, "", append([]string{
		"--namespace", ProxyNamespace, "exec", pod, "-c", "tailscale", "--", "tailscale", "--socket=/tmp/tailscaled.sock",
	}, args...)...)
	return output.Stdout, err
}

// ProcessStatus returns what the kernel says of a proxy's first process, in the format of /proc/PID/status.
func (r *Rig) ProcessStatus(ctx context.Context, pod string) (string, error) {
	output, err := r.Kubectl(ctx, "", "--namespace", ProxyNamespace, "exec", pod, "-c", "tailscale", "--", "cat", "/proc/1/status")
	return output.Stdout, err
}

// Kill ends a proxy's tailscaled with SIGKILL, so that it cannot withdraw its Tailscale Services or disconnect
// cleanly. Its container then restarts. Deleting the Pod would not do: even with no grace period, that sends
// SIGTERM first.
func (r *Rig) Kill(ctx context.Context, pod *corev1.Pod) error {
	// The container's first process cannot be killed from inside. Its child is tailscaled.
	const script = `kill -KILL $(awk '$4 == 1 {print $1}' /proc/[0-9]*/stat)`
	_, err := r.Kubectl(ctx, "", "--namespace", pod.Namespace, "exec", pod.Name, "-c", "tailscale", "--", "sh", "-c", script)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 137 {
		return nil // The shell may go down with the container.
	}
	return err
}

// Device returns the tailnet's device with a MagicDNS name.
func (r *Rig) Device(ctx context.Context, fqdn string) (tailscale.Device, error) {
	devices, err := r.Sandbox.AdminAPI().Devices().List(ctx)
	if err != nil {
		return tailscale.Device{}, err
	}
	i := slices.IndexFunc(devices, func(device tailscale.Device) bool { return device.Name == fqdn })
	if i < 0 {
		return tailscale.Device{}, fmt.Errorf("the tailnet has no device %s", fqdn)
	}
	return devices[i], nil
}
