// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package clusterdns

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tailnet-operator/tailnet-operator/internal/dnsrecords"
)

// StubDomains is the stubDomains value of kube-dns's ConfigMap. JSON has no comments with which to mark the
// operator's entries, so Ours records the text that the operator inserted into Text.
type StubDomains struct {
	Text, Ours string
}

type domains map[string][]string

func parseDomains(text string) (domains, error) {
	parsed := domains{}
	if strings.TrimSpace(text) == "" {
		return parsed, nil
	}
	if err := json.Unmarshal([]byte(text), &parsed); err != nil || parsed == nil {
		return nil, fmt.Errorf("stubDomains is not a JSON object of address lists: %q", text)
	}
	return parsed, nil
}

// Members returns the stub as members of a stubDomains object.
func (s Stub) Members() string {
	members := make([]string, len(s.Zones))
	for i, zone := range s.Zones {
		members[i] = fmt.Sprintf("%q: [%q]", zone, s.Nameserver)
	}
	return strings.Join(members, ", ")
}

// Without returns the value without the operator's entries.
func (s StubDomains) Without() (StubDomains, error) {
	all, err := parseDomains(s.Text)
	if err != nil || s.Ours == "" {
		return StubDomains{Text: s.Text}, err
	}
	if before, after, found := strings.Cut(s.Text, s.Ours); found {
		if _, err := parseDomains(before + after); err == nil {
			return StubDomains{Text: before + after}, nil
		}
	}

	// Someone has reformatted the value, so remove the operator's entries from the
	// parsed JSON instead of from the text.
	ours, _ := parseDomains("{" + strings.Trim(s.Ours, "{}, ") + "}")
	count := len(all)
	maps.DeleteFunc(all, func(zone string, servers []string) bool {
		return ours[zone] != nil && slices.Equal(ours[zone], servers)
	})
	if len(all) == count {
		return StubDomains{Text: s.Text}, nil
	}
	encoded, err := json.Marshal(all)
	return StubDomains{Text: string(encoded)}, err
}

// With returns the value with the operator's entries set to stub. On a ZoneError, it returns the value
// without the operator's entries.
func (s StubDomains) With(stub Stub) (StubDomains, error) {
	rest, err := s.Without()
	if err != nil {
		return s, err
	}
	theirs, _ := parseDomains(rest.Text)
	for zone := range theirs {
		if zone = dnsrecords.Canonical(zone); slices.Contains(stub.Zones, zone) {
			return rest, ZoneError{Zone: zone}
		}
	}
	before, after, isObject := strings.Cut(rest.Text, "{")
	switch ours := stub.Members(); {
	case !isObject:
		return StubDomains{Text: "{" + ours + "}" + rest.Text, Ours: "{" + ours + "}"}, nil
	case len(theirs) > 0:
		return StubDomains{Text: before + "{" + ours + ", " + after, Ours: ours + ", "}, nil
	default:
		return StubDomains{Text: before + "{" + ours + after, Ours: ours}, nil
	}
}
