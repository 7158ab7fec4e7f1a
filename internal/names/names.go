// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package names derives names of limited length from names that users choose. The results are stored in
// clusters and on tailnets, so they must never change.
package names

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

const digestLength = 8

// Digest returns the first eight hex digits of the SHA-256 of s.
func Digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:digestLength/2])
}

// WithDigest returns as much of stem as fits in limit characters, followed by a digest of identity.
// The result has no dots, so it is a DNS label if stem is a Kubernetes name.
func WithDigest(stem, identity string, limit int) string {
	stem = strings.ReplaceAll(stem, ".", "-")
	stem = stem[:min(len(stem), limit-digestLength-1)]
	return strings.TrimRight(stem, "-") + "-" + Digest(identity)
}

// DNSLabel returns name if it is a DNS label of at most limit characters, and otherwise a shortened form with a
// digest.
func DNSLabel(name string, limit int) string {
	if len(name) <= limit && !strings.Contains(name, ".") {
		return name
	}
	return WithDigest(name, name, limit)
}

// Hostname returns a tailnet hostname for a name that may be too long or have dots.
func Hostname(name string) string {
	return DNSLabel(name, validation.DNS1123LabelMaxLength)
}

// LabelValue returns name if it fits in a label value, and otherwise a shortened form with a digest.
func LabelValue(name string) string {
	if len(name) <= validation.LabelValueMaxLength {
		return name
	}
	return WithDigest(name, name, validation.LabelValueMaxLength)
}
