// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package removal

import "slices"

// Doubt is a reason not to believe the admin API that recorded devices are gone.
type Doubt int

const (
	// NoDoubt means that the admin API is believed.
	NoDoubt Doubt = iota
	// OtherTailnet means that the credentials do not lead to the tailnet that the devices joined.
	OtherTailnet
	// ManyMissing means that more devices have vanished at once than an admin would delete by hand.
	ManyMissing
)

func (d Doubt) String() string {
	return [...]string{"there is no doubt", "the credentials lead to another tailnet", "many devices have vanished at once"}[d]
}

// Sighting is the result of looking up one recorded device in the admin API.
type Sighting struct {
	// Domain is the MagicDNS suffix of the tailnet that the device joined, if that is known.
	Domain string
	// SameCredentials is set if the device's auth key was created with the credentials that are in use now.
	SameCredentials bool
	Match           Match
}

// ManyMissing applies if at least minMany devices are missing, or at least minMajority that are more than
// half of all devices.
const minMajority, minMany = 3, 10

// Doubts returns, for each recorded device, any reason to doubt that it is gone. domain is the MagicDNS suffix of
// the tailnet that the credentials lead to, or empty if no device there shows it. sameTailnet is false if nothing
// shows that the recorded devices joined that tailnet.
func Doubts(domain string, recorded []Sighting) (doubts []Doubt, sameTailnet bool) {
	// A tailnet can be renamed, so finding one recorded device proves the tailnet even if the domain differs.
	sameTailnet = len(recorded) == 0 || slices.ContainsFunc(recorded, func(s Sighting) bool {
		return s.SameCredentials || !s.Match.Gone() || (domain != "" && s.Domain == domain)
	})
	missing := 0
	for _, s := range recorded {
		if s.Match.Gone() {
			missing++
		}
	}
	doubts = make([]Doubt, len(recorded))
	for i, s := range recorded {
		switch {
		case !s.Match.Gone():
		case !sameTailnet, !s.SameCredentials && domain != "" && s.Domain != "" && s.Domain != domain:
			doubts[i] = OtherTailnet
		case missing >= minMany, missing >= minMajority && 2*missing > len(recorded):
			doubts[i] = ManyMissing
		}
	}
	return doubts, sameTailnet
}
