// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package dnsrecords defines the file in which the operator passes DNS records to the nameserver. Tailscale's
// nameserver reads the same format.
package dnsrecords

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Where the file is, and where a nameserver listens.
const (
	ConfigMap = "dnsrecords"
	Dir       = "/config"
	File      = "records.json"

	DNSPort = 1053
	// HTTPPort serves /healthz and /metrics. Only this project's nameserver has it.
	HTTPPort = 8080
)

const version = "v1alpha1"

// Records maps a name, in lower case and with no trailing dot, to its addresses.
type Records map[string][]netip.Addr

type file struct {
	Version string              `json:"version"`
	IPv4    map[string][]string `json:"ip4"`
	IPv6    map[string][]string `json:"ip6,omitempty"`
}

// Marshal returns the content of File.
func (r Records) Marshal() string {
	f := file{Version: version, IPv4: map[string][]string{}, IPv6: map[string][]string{}}
	for name, addresses := range r {
		for _, address := range slices.SortedFunc(slices.Values(addresses), netip.Addr.Compare) {
			family := f.IPv6
			if address.Is4() {
				family = f.IPv4
			}
			family[name] = append(family[name], address.String())
		}
	}
	encoded, _ := json.Marshal(f) // Strings always encode.
	return string(encoded)
}

// Size returns an upper bound on the bytes that one name adds to the file.
func Size(name string, addresses []netip.Addr) int {
	const punctuation = 9
	size := 0
	for _, address := range addresses {
		size += len(name) + len(address.String()) + punctuation
	}
	return size
}

// Parse reads the content of File. One invalid record makes the whole file invalid.
func Parse(data []byte) (Records, error) {
	var f file
	if err := json.Unmarshal(data, &f); err != nil {
		return nil, fmt.Errorf("not a records file: %w", err)
	}
	if f.Version != version {
		return nil, fmt.Errorf("version %q is not %s", f.Version, version)
	}
	records := Records{}
	if err := records.add(f.IPv4, "ip4", netip.Addr.Is4); err != nil {
		return nil, err
	}
	if err := records.add(f.IPv6, "ip6", netip.Addr.Is6); err != nil {
		return nil, err
	}
	return records, nil
}

func (r Records) add(family map[string][]string, section string, belongs func(netip.Addr) bool) error {
	for written, texts := range family {
		name := Canonical(written)
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			return fmt.Errorf("%s: %q is not a DNS name", section, written)
		}
		for _, text := range texts {
			address, err := netip.ParseAddr(text)
			if err != nil || !belongs(address) || address.Zone() != "" {
				return fmt.Errorf("%s: %q has %q, which is not an address of that family", section, written, text)
			}
			if !slices.Contains(r[name], address) {
				r[name] = append(r[name], address)
			}
		}
	}
	return nil
}

// Canonical returns a name in the form that Records uses.
func Canonical(name string) string { return strings.ToLower(strings.Trim(name, ". \t")) }

// ZoneOf returns the longest of zones that a canonical name is in, or "".
func ZoneOf(name string, zones []string) string {
	var longest string
	for _, zone := range zones {
		rest, within := strings.CutSuffix(name, zone)
		if within && (rest == "" || strings.HasSuffix(rest, ".")) && len(zone) > len(longest) {
			longest = zone
		}
	}
	return longest
}
