// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxyclass_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/internal/proxyclass"
)

var digest = "@sha256:" + strings.Repeat("ab", 32)

func TestParseImageAcceptsWhatKubeletCanPull(t *testing.T) {
	for _, image := range []string{
		"tailscale", "tailscale/tailscale:v1.102.5", "localhost/proxy:RC1", "registry.example:5000/a/b/c", "GHCR.io/tailscale/tailscale",
		"[fd00::1]:5000/proxy", "tailscale/tailscale" + digest, "tailscale/tailscale:stable" + digest,
	} {
		NewWithT(t).Expect(proxyclass.ParseImage(image)).Error().NotTo(HaveOccurred(), image)
	}
}

func TestParseImageSaysHowToMendAMistake(t *testing.T) {
	for image, advice := range map[string]string{
		"ghcr.io/Tailscale/tailscale":    `lower case; write "ghcr.io/tailscale/tailscale"`,
		"Tailscale/tailscale:v1.102.5":   `lower case; write "tailscale/tailscale:v1.102.5"`,
		"docker://tailscale/tailscale":   `scheme; write "tailscale/tailscale"`,
		"tailscale/tailscale:v1.102.5\n": "spaces",
		"tailscale/tailscale@sha256:abc": "full digest",
		"tailscale/tailscale:":           "such as",
		"":                               "such as",
	} {
		NewWithT(t).Expect(proxyclass.ParseImage(image)).Error().To(MatchError(ContainSubstring(advice)), image)
	}
}

func TestOlderThanReadsOnlyReleaseTags(t *testing.T) {
	for suffix, want := range map[string]bool{
		":v1.74.1": true, ":1.74": true, ":unstable-v1.75.9": true, ":v1.8.0-custom": true, ":v1.74.1" + digest: true,
		":v1.76.0": false, ":v1.102.5": false, ":latest": false, ":v2.0.0": false, "": false, digest: false, ":not valid": false,
	} {
		NewWithT(t).Expect(proxyclass.OlderThan("registry.example:5000/proxy"+suffix, 76)).To(Equal(want), suffix)
	}
}

func TestRegistriesMatchWholePathSegments(t *testing.T) {
	g := NewWithT(t)
	var allowed proxyclass.Registries
	g.Expect(allowed.Check("anywhere.example/proxy")).To(Succeed())

	g.Expect(allowed.Set("https://GHCR.io/tailscale/*, index.docker.io/tailscale,registry.example:5000,")).To(Succeed())
	g.Expect(allowed.String()).To(Equal("ghcr.io/tailscale,docker.io/tailscale,registry.example:5000"))
	for _, image := range []string{"ghcr.io/tailscale/tailscale", "tailscale/tailscale:v1", "registry.example:5000/a/b"} {
		g.Expect(allowed.Check(image)).To(Succeed())
	}
	for _, image := range []string{"ghcr.io/tailscale-fork/proxy", "ghcr.io.example/tailscale/proxy", "busybox", "registry.example/a"} {
		g.Expect(allowed.Check(image)).To(MatchError(ContainSubstring("--allowed-proxy-registries")), image)
	}
	g.Expect(allowed.Set("tailscale")).To(MatchError(ContainSubstring("is not a registry")))
}
