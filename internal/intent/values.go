// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package intent

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"
	"tailscale.com/net/tsaddr"
)

const magicDNSSuffix = ".ts.net"

var tagPattern = regexp.MustCompile(`^tag:[a-z][a-z0-9-]*$`)

// ParseTags parses tags separated by commas or spaces. It keeps their order and drops repeats.
func ParseTags(list string) ([]string, error) {
	var tags []string
	for tag := range strings.FieldsFuncSeq(strings.ToLower(list), func(c rune) bool { return c == ',' || unicode.IsSpace(c) }) {
		switch {
		case tagPattern.MatchString("tag:" + tag):
			return nil, fmt.Errorf("%q is not a tag; write %q", excerpt(tag), excerpt("tag:"+tag))
		case !tagPattern.MatchString(tag):
			return nil, fmt.Errorf(`%q is not a tag: write "tag:", a letter, then letters, digits or dashes`, excerpt(tag))
		}
		tags = append(tags, tag)
	}
	tags = distinct(tags)
	if err := checkTagSize(tags); err != nil {
		return nil, err
	}
	return tags, nil
}

// ParseHostname parses a tailnet hostname, which may be written as a full name in any domain.
func ParseHostname(value string) (string, error) {
	name := dnsName(value)
	if strings.HasSuffix(name, magicDNSSuffix) || customDomain(name) != "" {
		name = firstLabel(name)
	}
	if len(validation.IsDNS1123Label(name)) > 0 {
		return "", errors.New("must be one DNS label: up to 63 letters, digits or dashes, with no dash at either end")
	}
	return name, nil
}

// customDomain returns the domain of a full name outside ts.net, as a self-hosted control plane gives, or else "".
func customDomain(value string) string {
	if !strings.Contains(value, ".") { // This is the usual case, for which parseFQDN would build an error.
		return ""
	}
	name, err := parseFQDN(value)
	if err != nil || strings.HasSuffix(name, magicDNSSuffix) {
		return ""
	}
	_, domain, _ := strings.Cut(name, ".")
	return domain
}

// parseFQDN parses the full name of a tailnet host. Any domain will do, for self-hosted control planes.
func parseFQDN(value string) (string, error) {
	name := dnsName(value)
	if _, err := netip.ParseAddr(name); err == nil {
		return "", fmt.Errorf("is an address; put it in %s", KeyTailnetIP)
	}
	if len(validation.IsDNS1123Subdomain(name)) > 0 || !strings.Contains(strings.TrimSuffix(name, magicDNSSuffix), ".") {
		return "", errors.New("must be a full MagicDNS name such as host.example.ts.net, with no scheme or port")
	}
	return name, nil
}

// ParseServiceAddress parses the address that a Tailscale Service is to have.
func ParseServiceAddress(value string) (netip.Addr, error) {
	ip, err := netip.ParseAddr(value)
	if err != nil || !ip.Is4() || !tsaddr.IsTailscaleIP(ip) {
		return netip.Addr{}, errors.New("must be a free IPv4 address of the tailnet, from 100.64.0.0/10")
	}
	return ip, nil
}

// parseIP parses one address, which may be in brackets or written as a /32 or /128 prefix.
func parseIP(value string) (netip.Addr, error) {
	ip, err := netip.ParseAddr(strings.Trim(value, "[], "))
	if prefix, prefixErr := netip.ParsePrefix(value); prefixErr == nil && prefix.IsSingleIP() {
		ip, err = prefix.Addr(), nil
	}
	if err != nil || ip.Zone() != "" {
		return netip.Addr{}, fmt.Errorf("must be one IPv4 or IPv6 address with no port; a name goes in %s", KeyTailnetFQDN)
	}
	if !ip.IsGlobalUnicast() {
		return netip.Addr{}, errors.New("must be the address of a host on the tailnet or behind a subnet router")
	}
	return ip.Unmap(), nil
}

func dnsName(value string) string { return strings.TrimRight(normalize(value), ".,") }

func firstLabel(name string) string {
	label, _, _ := strings.Cut(name, ".")
	return label
}
