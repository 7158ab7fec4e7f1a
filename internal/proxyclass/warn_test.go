// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxyclass_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/internal/proxyclass"
)

func TestWarnIsSilentAboutWhatIsSound(t *testing.T) {
	for _, spec := range []string{
		"{}",
		"{metrics: {enable: true}, staticEndpoints: {nodePort: {ports: [{port: 30000}]}}}",
		"networking: {mode: Capabilities, tunResource: example.com/tun, forwarding: PodSysctl}",
		inContainer("imagePullPolicy: IfNotPresent"),
		inContainer("image: 'tailscale/tailscale:latest', imagePullPolicy: Always"),
		inContainer("image: 'tailscale/tailscale:latest" + digest + "', imagePullPolicy: Never"),
		inContainer("image: example.com/k8s-proxy, env: [{name: HTTPS_PROXY}]"),
		inPod("tailscaleInitContainer: {image: 'busybox:1.36.1'}"),
	} {
		g := NewWithT(t)
		g.Expect(proxyclass.Warn(parseSpec(g, spec), proxyclass.DefaultImage)).To(BeEmpty(), spec)
	}
}

func TestWarnNamesWhatIsProbablyNotMeant(t *testing.T) {
	for spec, want := range map[string]string{
		inContainer("imagePullPolicy: Never"):                                                `imagePullPolicy: "tailscale/tailscale:stable" is a moving tag`,
		inContainer("image: 'tailscale/tailscale:v1.102', imagePullPolicy: Never"):           "moving tag",
		inContainer("image: 'tailscale/tailscale:v1.64.0'"):                                  "single proxies need v1.76",
		inContainer("image: 'tailscale/tailscale:v1.84.0'"):                                  "too old for ProxyGroups",
		inContainer("env: [{name: FINE}, {name: TS_HOSTNAME}]"):                              "env[1]: TS_HOSTNAME overrides",
		inPod("tailscaleInitContainer: {image: ghcr.io/tailscale/tsrecorder}"):               "not Tailscale's proxy image",
		inPod("labels: {tailscale.com/parent-resource: x}"):                                  "the operator sets this label",
		"networking: {mode: Privileged, tunResource: example.com/tun}":                       "tunResource: has no effect",
		"networking: {mode: Userspace, forwarding: PodSysctl}":                               "forwarding: has no effect",
		"{networking: {forwarding: PodSysctl}, " + inPod("tailscaleInitContainer: {}") + "}": "there is no init container",
	} {
		g := NewWithT(t)
		g.Expect(proxyclass.Warn(parseSpec(g, spec), "tailscale/tailscale:stable").Messages()).To(ConsistOf(ContainSubstring(want)), spec)
	}
}
