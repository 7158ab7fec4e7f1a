// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package removal_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	r "github.com/tailnet-operator/tailnet-operator/internal/removal"
	"github.com/tailnet-operator/tailnet-operator/internal/tailnet"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func ago(d time.Duration) time.Time { return now.Add(-d) }

func TestDecide(t *testing.T) {
	const hour = time.Hour
	lately, longAgo := ago(time.Minute), ago(2*hour)
	for name, test := range map[string]struct {
		given    r.Case
		want     r.Action
		evidence string
	}{
		"no cause": {r.Case{Kind: r.Device, Match: r.Same}, r.Wait, "no cause"},

		"a device whose owner was deleted":       {r.Case{Kind: r.Device, Cause: r.OwnerDeleted, Match: r.Same}, r.Remove, "machine key is the one on record"},
		"a device that still looks online":       {r.Case{Kind: r.Device, Cause: r.ScaledDown, Match: r.Same, Online: true}, r.Remove, "scaled down"},
		"a device that has expired":              {r.Case{Kind: r.Device, Cause: r.DeviceExpired, Match: r.Same}, r.Remove, "expired"},
		"a device that is gone":                  {r.Case{Kind: r.Device, Cause: r.OwnerDeleted, Match: r.Absent}, r.Leave, "already gone"},
		"another machine with the ID":            {r.Case{Kind: r.Device, Cause: r.OwnerDeleted, Match: r.Different}, r.Leave, "another machine"},
		"a device with no machine key to go by":  {r.Case{Kind: r.Device, Cause: r.Uninstall}, r.Leave, "no machine key"},
		"a device that another replica holds":    {r.Case{Kind: r.Device, Cause: r.ScaledDown, Match: r.Same, Held: true}, r.Leave, "another replica"},
		"a device of the backup's cluster":       {r.Case{Kind: r.Device, Cause: r.Uninstall, Match: r.Same, OtherCluster: true}, r.Leave, "backup came from"},
		"a key of the backup's cluster":          {r.Case{Kind: r.AuthKey, Cause: r.OwnerDeleted, OtherCluster: true}, r.Leave, "backup came from"},
		"this cluster's copy of their state":     {r.Case{Kind: r.StateSecret, Cause: r.OwnerDeleted, OtherCluster: true}, r.Remove, "deleted"},
		"a missing owner that is not noted yet":  {r.Case{Kind: r.TailscaleService, Cause: r.OwnerMissing}, r.Wait, "not begun"},
		"a missing owner, within the grace":      {r.Case{Kind: r.StateSecret, Cause: r.OwnerMissing, Since: lately, Grace: hour}, r.Wait, "missing since"},
		"a missing owner, after the grace":       {r.Case{Kind: r.Device, Cause: r.OwnerMissing, Match: r.Same, Since: longAgo, Grace: hour}, r.Remove, "over 1h"},
		"a missing owner's device that runs on":  {r.Case{Kind: r.Device, Cause: r.OwnerMissing, Match: r.Same, Since: longAgo, Grace: hour, Online: true}, r.Leave, "something else"},
		"lost Secrets, within the grace":         {r.Case{Kind: r.Device, Cause: r.SecretsLost, Match: r.Same, Since: lately, Grace: hour}, r.Wait, "no replica"},
		"lost Secrets, after the grace":          {r.Case{Kind: r.Device, Cause: r.SecretsLost, Match: r.Same, Since: longAgo, Grace: hour}, r.Remove, "no replica"},
		"lost Secrets of a device that's online": {r.Case{Kind: r.Device, Cause: r.SecretsLost, Match: r.Same, Since: longAgo, Online: true}, r.Wait, "online"},

		"a name that may be reclaimed":     {r.Case{Kind: r.Device, Cause: r.NameReclaimed, SameTags: true, Since: longAgo, Grace: hour}, r.Remove, "offline since"},
		"the same, with no opt-in":         {r.Case{Kind: r.Device, Cause: r.NameReclaimed, SameTags: true, Since: longAgo}, r.Leave, ""},
		"the same, with other tags":        {r.Case{Kind: r.Device, Cause: r.NameReclaimed, Since: longAgo, Grace: hour}, r.Leave, "other tags"},
		"the same, of one of our replicas": {r.Case{Kind: r.Device, Cause: r.NameReclaimed, SameTags: true, Since: longAgo, Grace: hour, Held: true}, r.Leave, "replica"},
		"the same, only just offline":      {r.Case{Kind: r.Device, Cause: r.NameReclaimed, SameTags: true, Since: lately, Grace: hour}, r.Wait, "offline since"},

		"the state of a device that exists":     {r.Case{Kind: r.StateSecret, Cause: r.DeviceGone, Match: r.Same}, r.Leave, "exists"},
		"the state of one that may be ours":     {r.Case{Kind: r.StateSecret, Cause: r.DeviceGone, Match: r.Unproven}, r.Leave, "exists"},
		"the state of a device that is gone":    {r.Case{Kind: r.StateSecret, Cause: r.DeviceGone, Match: r.Absent}, r.Remove, "no longer has"},
		"the state of one whose ID was reused":  {r.Case{Kind: r.StateSecret, Cause: r.DeviceGone, Match: r.Different}, r.Remove, "another machine"},
		"the state, with the wrong credentials": {r.Case{Kind: r.StateSecret, Cause: r.DeviceGone, Match: r.Absent, Doubt: r.OtherTailnet}, r.Wait, "another tailnet"},
		"the state, when many have vanished":    {r.Case{Kind: r.StateSecret, Cause: r.DeviceGone, Match: r.Absent, Doubt: r.ManyMissing}, r.Wait, "many"},
		"the state, on an admin's word":         {r.Case{Kind: r.StateSecret, Cause: r.DeviceGone, Match: r.Absent, Doubt: r.OtherTailnet, Confirmed: true}, r.Remove, "an admin"},

		"a key that may be about to be recorded": {r.Case{Kind: r.AuthKey, Cause: r.KeyUnrecorded, Since: now, Grace: time.Second}, r.Wait, "no replica"},
		"a key that is being replaced":           {r.Case{Kind: r.AuthKey, Cause: r.LoginAbandoned}, r.Remove, "new key"},
		"a Service whose owner was renamed":      {r.Case{Kind: r.TailscaleService, Cause: r.HostnameChanged, Grace: hour}, r.Remove, "another hostname"},
		"a certificate that is retained":         {r.Case{Kind: r.Certificate, Cause: r.Unused, Since: lately, Grace: hour}, r.Wait, "nothing has used"},
		"a certificate after its retention":      {r.Case{Kind: r.Certificate, Cause: r.Unused, Since: longAgo, Grace: hour}, r.Remove, "nothing has used"},
		"a certificate that was never issued":    {r.Case{Kind: r.Certificate, Cause: r.NeverIssued, Grace: hour}, r.Remove, "empty"},
		"a certificate from staging":             {r.Case{Kind: r.Certificate, Cause: r.LeftStaging}, r.Remove, "staging"},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(r.Decide(test.given, now)).To(And(HaveField("Action", test.want), HaveField("Evidence", ContainSubstring(test.evidence))))
		})
	}
}

func TestAWaitEndsWithTheGrace(t *testing.T) {
	d := r.Decide(r.Case{Kind: r.StateSecret, Cause: r.OwnerMissing, Since: ago(time.Minute), Grace: time.Hour}, now)
	NewWithT(t).Expect(d.RetryAfter).To(Equal(59 * time.Minute))
}

func TestDoubts(t *testing.T) {
	const home, away = "home.ts.net", "away.ts.net"
	for name, test := range map[string]struct {
		domain          string
		present, absent int
		sameCredentials bool
		want            r.Doubt
	}{
		"one of several is deleted":                   {home, 3, 1, false, r.NoDoubt},
		"both replicas of a group are deleted":        {home, 0, 2, false, r.NoDoubt},
		"the only device of the tailnet is deleted":   {"", 0, 1, true, r.NoDoubt},
		"half are deleted":                            {home, 3, 3, true, r.NoDoubt},
		"most are gone":                               {home, 2, 3, true, r.ManyMissing},
		"ten of a hundred are gone":                   {home, 90, 10, true, r.ManyMissing},
		"new credentials lead to another domain":      {away, 0, 1, false, r.OtherTailnet},
		"new credentials lead to an empty tailnet":    {"", 0, 1, false, r.OtherTailnet},
		"a Secret was restored from another tailnet":  {away, 1, 1, false, r.OtherTailnet},
		"the tailnet was renamed, and one is deleted": {away, 1, 1, true, r.NoDoubt},
	} {
		t.Run(name, func(t *testing.T) {
			var recorded []r.Sighting
			var want []r.Doubt
			for i := range test.present + test.absent {
				match, doubt := r.Same, r.NoDoubt
				if i >= test.present {
					match, doubt = r.Absent, test.want
				}
				recorded, want = append(recorded, r.Sighting{Domain: home, SameCredentials: test.sameCredentials, Match: match}), append(want, doubt)
			}
			doubts, sameTailnet := r.Doubts(test.domain, recorded)
			NewWithT(t).Expect(doubts).To(Equal(want))
			NewWithT(t).Expect(sameTailnet).To(Equal(test.want != r.OtherTailnet || test.present > 0))
		})
	}
}

func TestTakeover(t *testing.T) {
	offline := func(d time.Duration) *tailnet.Device { return &tailnet.Device{OfflineSince: ago(d)} }
	for name, test := range map[string]struct {
		noticed, arrived time.Duration
		devices          []*tailnet.Device
		confirmed, ready bool
		left             time.Duration
	}{
		"the cluster died long before":         {0, time.Minute, []*tailnet.Device{offline(time.Hour), nil}, false, true, 0},
		"more Secrets may be on their way":     {0, time.Second, []*tailnet.Device{offline(time.Hour)}, false, false, 2 * time.Second},
		"one device is online":                 {time.Hour, time.Hour, []*tailnet.Device{offline(time.Hour), {}}, true, false, 0},
		"a Pod may be being replaced":          {time.Minute, time.Minute, []*tailnet.Device{offline(10 * time.Second)}, false, false, 20 * time.Second},
		"the control plane noticed a bit late": {2 * time.Minute, time.Minute, []*tailnet.Device{offline(time.Minute)}, false, true, 0},
		"an outage during a drill":             {time.Hour, time.Hour, []*tailnet.Device{offline(10 * time.Minute)}, false, false, 50 * time.Minute},
		"its devices have all been replaced":   {time.Hour, time.Hour, []*tailnet.Device{nil}, false, false, 0},
		"the same, on an admin's word":         {time.Hour, time.Hour, []*tailnet.Device{nil}, true, true, 0},
		"a planned move":                       {time.Hour, time.Hour, []*tailnet.Device{offline(10 * time.Minute)}, true, true, 0},
	} {
		t.Run(name, func(t *testing.T) {
			takeover := r.Takeover{Noticed: ago(test.noticed), Grace: time.Hour, Confirmed: test.confirmed}
			for _, device := range test.devices {
				takeover.Note(ago(test.arrived), device)
			}
			ready, left := takeover.Ready(now)
			NewWithT(t).Expect(ready).To(Equal(test.ready))
			NewWithT(t).Expect(left).To(Equal(test.left))
		})
	}
}
