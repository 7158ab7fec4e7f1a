// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package routetable

import (
	"iter"
	"strings"
)

// Patterns yields the hostnames that cover host, the most specific first: host, each wildcard, and the empty one.
func Patterns(host string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if host != "" && !yield(host) {
			return
		}
		for rest := strings.TrimPrefix(host, "*."); ; {
			_, parent, found := strings.Cut(rest, ".")
			if !found {
				yield("")
				return
			}
			if rest = parent; !yield("*." + parent) {
				return
			}
		}
	}
}

// Covers reports whether every host that hostname matches is matched by pattern too. Both may be wildcards, or empty.
func Covers(pattern, hostname string) bool {
	suffix, wild := strings.CutPrefix(pattern, "*")
	return pattern == "" || pattern == hostname || (wild && strings.HasSuffix(hostname, suffix))
}
