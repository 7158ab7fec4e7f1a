// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package netns keeps a test or a benchmark, and all that it starts, off the host's networks. Tailscale's clients probe
// the host's interfaces and ask its resolver about ACME challenges, and no setting stops all of that.
package netns
