// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package clusterdns

import (
	"net"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tailnet-operator/tailnet-operator/internal/dnsrecords"
)

var comment = regexp.MustCompile(`#.*`)

// Mentions reports whether a Corefile or stubDomains contains a zone and an address, outside comments. Unlike the
// parsers, it accepts any hand-written config, but it does not check that the zone is forwarded to that address.
func Mentions(text, zone, address string) bool {
	words := strings.FieldsFunc(comment.ReplaceAllString(text, ""), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(`{}",`, r)
	})
	names := func(host string) bool {
		return slices.ContainsFunc(words, func(word string) bool {
			word = strings.TrimPrefix(word, "dns://")
			if withoutPort, _, err := net.SplitHostPort(word); err == nil {
				word = withoutPort
			}
			return dnsrecords.Canonical(strings.Trim(word, "[]")) == host
		})
	}
	return names(zone) && names(address)
}
