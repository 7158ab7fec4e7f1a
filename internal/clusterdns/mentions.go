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

// Mentions reports whether a Corefile or stubDomains names a zone and an address, outside comments. Unlike the parsers,
// it takes whatever people write by hand, at the price of not checking that the one leads to the other.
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
