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

// credentialChecks remembers, for each tailnet, whether its current credentials belong to the tailnet that the recorded
// devices joined.
type credentialChecks struct {
	checks singleflight.Group

	mu      sync.Mutex
	results map[string]checkedClient
}

type checkedClient struct {
	api *tailnet.Client
	// refusal is nil if the credentials may be used.
	refusal error
}

func (v *credentialChecks) get(tailnetName string) checkedClient {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.results[tailnetName]
}

func (v *credentialChecks) set(tailnetName string, result checkedClient) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.results[tailnetName] = result
}

// Admin returns a client of a tailnet's admin API, or a verdict if its credentials belong to another tailnet than the
// replicas joined. All code that changes a tailnet must get its client here.
func (e *Engine) Admin(ctx context.Context, tailnetName string) (*tailnet.Client, error) {
	api, err := e.tailnets.Client(ctx, tailnetName)
	for err == nil {
		if known := e.credentials.get(tailnetName); known.api == api {
			return api, known.refusal
		}
		// Concurrent callers share one check. The loop repeats if the credentials changed during it.
		_, err, _ = e.credentials.checks.Do(tailnetName, func() (any, error) { return nil, e.checkCredentials(ctx, tailnetName, api) })
		if err == nil {
			api, err = e.tailnets.Client(ctx, tailnetName)
		}
	}
	return nil, err
}

// checkCredentials records whether a client may be used. It does not call the admin API if the same OAuth client created
// the auth key of a recorded device.
func (e *Engine) checkCredentials(ctx context.Context, tailnetName string, api *tailnet.Client) error {
	identities, err := e.Identities(ctx)
	if err != nil {
		return err
	}
	joined := slices.DeleteFunc(identities, func(id Identity) bool { return id.Tailnet != tailnetName || id.DeviceID == "" })
	if len(joined) == 0 || slices.ContainsFunc(joined, func(id Identity) bool { return id.replica.record.Credentials == api.Fingerprint() }) {
		e.credentials.set(tailnetName, checkedClient{api: api})
		return nil
	}
	_, err = e.Survey(ctx, tailnetName, api)
	return err
}
