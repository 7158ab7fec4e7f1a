// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package fleet

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/ledger"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
	"github.com/tailnet-operator/tailnet-operator/internal/removal"
	"github.com/tailnet-operator/tailnet-operator/internal/tailnet"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// Survey is a tailnet's devices beside the records of its replicas.
type Survey struct {
	// Identities are from before Devices, so that a device which has only just joined is not missed there.
	Identities []Identity
	Devices    []tailnet.Device
	// Domain is the tailnet's. It is empty if no device shows it.
	Domain string
	// Held has the device of every replica, since two Tailnets may lead to one tailnet.
	Held sets.Set[string]
	// Refusal is set if the credentials lead to another tailnet than the replicas joined.
	Refusal error
}

// Survey lists a tailnet's devices, and fills in what each replica's has become. Admin goes by its result.
func (e *Engine) Survey(ctx context.Context, tailnetName string, api *tailnet.Client) (*Survey, error) {
	everywhere, err := e.Identities(ctx)
	if err != nil {
		return nil, err
	}
	s := &Survey{Held: sets.New[string]()}
	if s.Devices, err = api.Devices(ctx); err != nil {
		return nil, err
	}
	for _, held := range everywhere {
		_, deletedByUs := e.deleted.Get(held.MachineKey)
		if s.Held.Insert(held.DeviceID); held.Tailnet == tailnetName && !deletedByUs {
			s.Identities = append(s.Identities, held)
		}
	}
	joined, err := s.findDevices(ctx, api)
	if err != nil {
		return nil, err
	}

	sightings := make([]removal.Sighting, len(joined))
	for i, held := range joined {
		sightings[i] = removal.Sighting{Domain: held.Domain, SameCredentials: held.replica.record.Credentials == api.Fingerprint(), Match: held.Match}
	}
	doubts, sameTailnet := removal.Doubts(s.Domain, sightings)
	for i, held := range joined {
		held.Doubt = doubts[i]
	}
	if !sameTailnet {
		s.Refusal = e.Explain(*joined[0], s, api)
	}
	e.vetting.set(tailnetName, vetted{api: api, refusal: s.Refusal})
	return s, nil
}

// findDevices returns the identities that have a device on record. The list only raises the suspicion that one is gone or
// has expired, which a look at the device itself has to confirm.
func (s *Survey) findDevices(ctx context.Context, api *tailnet.Client) ([]*Identity, error) {
	byID := map[string]*tailnet.Device{}
	for i, device := range s.Devices {
		byID[device.ID], s.Domain = &s.Devices[i], cmp.Or(s.Domain, device.Domain)
	}
	var joined []*Identity
	for i := range s.Identities {
		if s.Identities[i].DeviceID != "" {
			joined = append(joined, &s.Identities[i])
		}
	}
	return joined, kube.All(joined, func(held *Identity) (err error) {
		held.Device = byID[held.DeviceID]
		elsewhere := s.Domain != "" && held.Domain != "" && held.Domain != s.Domain
		if (held.Device == nil && !elsewhere) || (held.Device != nil && held.Device.Expired) {
			held.Device, err = api.Device(ctx, held.DeviceID)
		}
		if held.Match = matchOf(held.Device, held.MachineKey); held.Match.Gone() {
			held.Device = nil
		}
		return err
	})
}

// Explain returns the verdict on a replica whose device is in doubt.
func (e *Engine) Explain(held Identity, s *Survey, api *tailnet.Client) verdict.Verdict {
	command := e.Ledger.Command(ledger.ReplaceMissingDevices, held.Home(), held.Tailnet)
	if held.Doubt == removal.ManyMissing {
		missing := slices.DeleteFunc(slices.Clone(s.Identities), func(h Identity) bool { return h.Doubt == removal.NoDoubt })
		return verdict.Stall(meta.ReasonDevicesMissing, "%d devices have vanished from tailnet %s at once, so none is replaced; "+
			"if they are gone for good, run `%s`", len(missing), held.Home(), command).Retry(owned.ObstacleRetry)
	}
	return verdict.Stall(meta.ReasonWrongTailnet, "the credentials in Secret %q lead to %s, and the proxies joined %s, so nothing is changed; "+
		"put the right credentials back, or to give every proxy a new device there, run `%s`",
		api.Secret(), cmp.Or(s.Domain, "a tailnet with none of their devices"), held.Home(), command).Retry(owned.ObstacleRetry)
}

// GiveUp has a replica start afresh if its device is gone or has expired, which a running proxy does not notice by
// itself. The next Sync clears its state, replaces its Pod and gives it a new key. It reports whether the decision is to wait.
func (e *Engine) GiveUp(ctx context.Context, api *tailnet.Client, held Identity, confirmed bool) (waits bool, err error) {
	r := held.replica
	why := removal.Case{Kind: removal.StateSecret, Cause: removal.DeviceGone, Match: held.Match, Doubt: held.Doubt, Confirmed: confirmed}
	switch {
	case held.DeviceID == "" || r.config == nil || (r.foreign && held.Doubt == removal.NoDoubt):
		return false, nil
	case held.Device != nil && held.Device.Expired:
		why.Cause = removal.DeviceExpired
		if err := e.deleteDevice(ctx, api, r, held.Device, why); err != nil {
			return false, err
		}
	}
	why.Name, why.Owner = r.Name, r.owner.Describe()
	d, err := e.Remover.Remove(ctx, cmp.Or(r.state, r.config), why, func() error {
		return client.IgnoreNotFound(e.updateConfig(ctx, r, func(config *corev1.Secret) {
			config.Annotations[annotationRecord] = record{Lost: held.DeviceID, Tags: held.Tags}.encode()
		}))
	})
	return d.Action == removal.Wait, err
}
