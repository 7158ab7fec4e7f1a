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

// Survey compares a tailnet's devices with the records of its replicas.
type Survey struct {
	// Identities are read before Devices, so that a device which has just joined is never taken for missing.
	Identities []Identity
	Devices    []tailnet.Device
	// Domain is the tailnet's MagicDNS suffix. It is empty if no device shows it.
	Domain string
	// Held has the device IDs of the replicas on all Tailnets, because two Tailnet objects may lead to one tailnet.
	Held sets.Set[string]
	// Refusal is set if the credentials lead to another tailnet than the replicas joined.
	Refusal error
}

// Survey lists a tailnet's devices, and finds each replica's among them. The result also decides whether Admin accepts the
// credentials.
func (e *Engine) Survey(ctx context.Context, tailnetName string, api *tailnet.Client) (*Survey, error) {
	everywhere, err := e.Identities(ctx)
	if err != nil {
		return nil, err
	}
	s := &Survey{Held: sets.New[string]()}
	if s.Devices, err = api.Devices(ctx); err != nil {
		return nil, err
	}
	for _, identity := range everywhere {
		_, deletedByUs := e.deleted.Get(identity.MachineKey)
		s.Held.Insert(identity.DeviceID)
		if identity.Tailnet == tailnetName && !deletedByUs {
			s.Identities = append(s.Identities, identity)
		}
	}
	joined, err := s.findDevices(ctx, api)
	if err != nil {
		return nil, err
	}

	sightings := make([]removal.Sighting, len(joined))
	for i, identity := range joined {
		sightings[i] = removal.Sighting{Domain: identity.Domain, SameCredentials: identity.replica.record.Credentials == api.Fingerprint(), Match: identity.Match}
	}
	doubts, sameTailnet := removal.Doubts(s.Domain, sightings)
	for i, identity := range joined {
		identity.Doubt = doubts[i]
	}
	if !sameTailnet {
		s.Refusal = e.Explain(*joined[0], s, api)
	}
	e.credentials.set(tailnetName, checkedClient{api: api, refusal: s.Refusal})
	return s, nil
}

// findDevices returns the identities that have a recorded device. If the list lacks a device or shows it as expired, it
// reads the device by its ID to confirm that.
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
	return joined, kube.All(joined, func(identity *Identity) (err error) {
		identity.Device = byID[identity.DeviceID]
		elsewhere := s.Domain != "" && identity.Domain != "" && identity.Domain != s.Domain
		if (identity.Device == nil && !elsewhere) || (identity.Device != nil && identity.Device.Expired) {
			identity.Device, err = api.Device(ctx, identity.DeviceID)
		}
		identity.Match = matchOf(identity.Device, identity.MachineKey)
		if identity.Match.Gone() {
			identity.Device = nil
		}
		return err
	})
}

// Explain returns the verdict on a replica whose device seems to be gone, when there is reason to doubt that.
func (e *Engine) Explain(identity Identity, s *Survey, api *tailnet.Client) verdict.Verdict {
	command := e.Ledger.Command(ledger.ReplaceMissingDevices, identity.Home(), identity.Tailnet)
	if identity.Doubt == removal.ManyMissing {
		missing := slices.DeleteFunc(slices.Clone(s.Identities), func(id Identity) bool { return id.Doubt == removal.NoDoubt })
		return verdict.Stall(meta.ReasonDevicesMissing, "%d devices have vanished from tailnet %s at once, so none is replaced; "+
			"if they are gone for good, run `%s`", len(missing), identity.Home(), command).Retry(owned.ObstacleRetry)
	}
	return verdict.Stall(meta.ReasonWrongTailnet, "the credentials in Secret %q lead to %s, and the proxies joined %s, so nothing is changed; "+
		"put the right credentials back, or to give every proxy a new device there, run `%s`",
		api.Secret(), cmp.Or(s.Domain, "a tailnet with none of their devices"), identity.Home(), command).Retry(owned.ObstacleRetry)
}

// GiveUp resets a replica whose device is gone or has expired, which a running proxy does not notice by itself. The next
// Sync clears its state, replaces its Pod and gives it a new key. waits is set if the reset is postponed.
func (e *Engine) GiveUp(ctx context.Context, api *tailnet.Client, identity Identity, confirmed bool) (waits bool, err error) {
	r := identity.replica
	why := removal.Case{Kind: removal.StateSecret, Cause: removal.DeviceGone, Match: identity.Match, Doubt: identity.Doubt, Confirmed: confirmed}
	switch {
	case identity.DeviceID == "" || r.config == nil || (r.foreign && identity.Doubt == removal.NoDoubt):
		return false, nil
	case identity.Device != nil && identity.Device.Expired:
		why.Cause = removal.DeviceExpired
		if err := e.deleteDevice(ctx, api, r, identity.Device, why); err != nil {
			return false, err
		}
	}
	why.Name, why.Owner = r.Name, r.owner.Describe()
	d, err := e.Remover.Remove(ctx, cmp.Or(r.state, r.config), why, func() error {
		return client.IgnoreNotFound(e.updateConfig(ctx, r, func(config *corev1.Secret) {
			config.Annotations[annotationRecord] = record{Lost: identity.DeviceID, Tags: identity.Tags}.encode()
		}))
	})
	return d.Action == removal.Wait, err
}
