// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package fleet

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/tailnet-operator/tailnet-operator/internal/tailnet"
)

// vetting remembers, for each tailnet, whether its present credentials lead to the devices on record.
type vetting struct {
	checks singleflight.Group

	mu      sync.Mutex
	results map[string]vetted
}

type vetted struct {
	api *tailnet.Client
	// refusal is nil if they do.
	refusal error
}

func (v *vetting) get(tailnetName string) vetted {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.results[tailnetName]
}

func (v *vetting) set(tailnetName string, result vetted) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.results[tailnetName] = result
}

// Admin returns a client of a tailnet's admin API, unless its credentials lead to another tailnet than the replicas
// have joined. Whatever changes a tailnet gets its client here.
func (e *Engine) Admin(ctx context.Context, tailnetName string) (*tailnet.Client, error) {
	api, err := e.tailnets.Client(ctx, tailnetName)
	for err == nil {
		if known := e.vetting.get(tailnetName); known.api == api {
			return api, known.refusal
		}
		// Callers share one check, which may turn out to have been for the credentials before these.
		if _, err, _ = e.vetting.checks.Do(tailnetName, func() (any, error) { return nil, e.vet(ctx, tailnetName, api) }); err == nil {
			api, err = e.tailnets.Client(ctx, tailnetName)
		}
	}
	return nil, err
}

// vet records whether a client may be used. It needs no call if the client has minted a key for one of the devices.
func (e *Engine) vet(ctx context.Context, tailnetName string, api *tailnet.Client) error {
	identities, err := e.Identities(ctx)
	if err != nil {
		return err
	}
	joined := slices.DeleteFunc(identities, func(h Identity) bool { return h.Tailnet != tailnetName || h.DeviceID == "" })
	if len(joined) == 0 || slices.ContainsFunc(joined, func(h Identity) bool { return h.replica.record.Credentials == api.Fingerprint() }) {
		e.vetting.set(tailnetName, vetted{api: api})
		return nil
	}
	_, err = e.Survey(ctx, tailnetName, api)
	return err
}
