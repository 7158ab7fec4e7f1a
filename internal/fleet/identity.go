// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package fleet

import (
	"cmp"
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/internal/names"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/tailnet"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// loginRetry is the least time between two answers to a replica that cannot log in.
const loginRetry = 10 * time.Second

// settled reports whether the replica has a device, and nothing to ask of the admin API.
func (r *Replica) settled(p plan) bool {
	return r.state != nil && r.config != nil && r.record.Key == nil && r.loggedIn() && tailnet.SameSet(r.record.Tags, p.tags)
}

// reportedDevice returns the device in the state Secret, unless it is one that we know to be dead.
func (r *Replica) reportedDevice() string {
	if r.record.Key != nil && r.record.Key.Replaces == r.Report.DeviceID {
		return ""
	}
	return r.Report.DeviceID
}

func (r *Replica) loggedIn() bool { return !r.Report.LoginFailed && r.reportedDevice() != "" }

// podPredatesState goes by the record where the timestamps, which are whole seconds, cannot tell.
func (r *Replica) podPredatesState() bool {
	return r.Pod.CreationTimestamp.Before(&r.state.CreationTimestamp) || (r.record.StalePod == r.Pod.UID && len(r.state.Data) == 0)
}

// wantsNewKey reports whether a login failed and has not been answered.
func (r *Replica) wantsNewKey() bool {
	return r.Report.LoginFailed && (r.daemon.AuthKey == "" || r.daemon.AuthKey == r.Report.RejectedKey)
}

// identify takes the next step towards a device with the right tags, and notes it in the replica's record and
// config for writeConfig to store. It returns when to call again.
func (e *Engine) identify(ctx context.Context, p plan, r *Replica) (time.Duration, error) {
	key := r.record.Key
	switch {
	case r.state == nil:
		return e.begin(ctx, p, r)
	case r.wantsNewKey():
		return e.answerFailedLogin(ctx, p, r)
	case r.loggedIn():
		if key != nil || r.record.DeviceID == "" {
			r.record.DeviceID, r.record.Key, r.daemon.AuthKey = r.Report.DeviceID, nil, ""
		}
		if r.record.Adopted {
			r.record.Tags, r.record.Adopted = p.tags, false
		}
		return 0, e.retag(ctx, p, r)
	case r.containersReady() && r.Pod.DeletionTimestamp.IsZero() && (key == nil || r.podPredatesState()):
		// The state was lost or cleared, and the device lives on only in this Pod's memory.
		return 0, e.client.Remove(ctx, r.Pod)
	case key != nil && time.Since(key.Created) < tailnet.KeyLifetime:
		return tailnet.KeyLifetime - time.Since(key.Created), nil
	}
	return e.reissue(ctx, p, r)
}

// begin creates the state Secret. From then on, a key may exist that was minted but never recorded.
func (e *Engine) begin(ctx context.Context, p plan, r *Replica) (time.Duration, error) {
	r.tailnet = p.Tailnet
	api, err := e.tailnets.Client(ctx, r.tailnet)
	if err != nil {
		return 0, err
	}
	state := p.Secret(r.Ordinal, workload.StateSecret)
	if err := e.client.Create(ctx, state); err != nil {
		return 0, e.client.WriteFailed(state, err)
	}
	if r.state = state; r.config != nil {
		return e.identify(ctx, p, r)
	}
	return e.mint(ctx, api, p, r)
}

// answerFailedLogin replaces a device only if it is gone or expired: an outage looks the same to the proxy.
func (e *Engine) answerFailedLogin(ctx context.Context, p plan, r *Replica) (time.Duration, error) {
	if key := r.record.Key; key != nil && time.Since(key.Created) < loginRetry {
		return loginRetry - time.Since(key.Created), nil
	}
	if r.reportedDevice() == "" {
		return e.reissue(ctx, p, r)
	}
	api, err := e.tailnets.Client(ctx, r.tailnet)
	if err != nil {
		return 0, err
	}
	valid, err := api.DeviceIsValid(ctx, r.reportedDevice())
	if err != nil {
		return 0, err
	}
	if !valid {
		return e.reissue(ctx, p, r)
	}

	// The proxy would now wait ten minutes for a key that it does not need. A new Pod tries again.
	if r.Pod != nil && !r.containersReady() {
		if age := time.Since(r.Pod.CreationTimestamp.Time); age < loginRetry {
			return loginRetry - age, nil
		}
		if err := e.client.Remove(ctx, r.Pod); err != nil {
			return 0, err
		}
	}
	patch := client.MergeFrom(r.state.DeepCopy())
	delete(r.state.Data, proxyconfig.ReissueKey)
	return 0, e.client.WriteFailed(r.state, e.client.Patch(ctx, r.state, patch))
}

// reissue gives up whatever the replica held on the tailnet, and mints a new key.
func (e *Engine) reissue(ctx context.Context, p plan, r *Replica) (time.Duration, error) {
	if err := e.retire(ctx, r); err != nil {
		return 0, err
	}
	api, err := e.tailnets.Client(ctx, r.tailnet)
	if err != nil {
		return 0, err
	}
	if err := api.RevokeKeys(ctx, e.keyDescription(r)); err != nil {
		return 0, err
	}
	return e.mint(ctx, api, p, r)
}

func (e *Engine) mint(ctx context.Context, api *tailnet.Client, p plan, r *Replica) (time.Duration, error) {
	key, err := api.MintKey(ctx, e.keyDescription(r), p.tags)
	if err != nil {
		return 0, err
	}
	r.daemon.AuthKey = key.Secret
	r.record = record{
		Tags: p.tags,
		Key:  &issuedKey{ID: key.ID, Created: time.Now(), Replaces: cmp.Or(r.Report.DeviceID, r.record.DeviceID)},
	}
	return tailnet.KeyLifetime, nil
}

// keyDescription is the same for all keys of a replica, so that one which was never recorded can be found.
func (e *Engine) keyDescription(r *Replica) string {
	const maxDescription = 50
	return names.WithDigest(r.Name, r.Name, maxDescription-len(e.keyMark())) + e.keyMark()
}

// keyMark ends the description of every key that this install mints.
func (e *Engine) keyMark() string { return " " + names.Digest(e.ClusterID+"/"+e.Namespace) }

func (e *Engine) retag(ctx context.Context, p plan, r *Replica) error {
	if tailnet.SameSet(r.record.Tags, p.tags) {
		return nil
	}
	api, err := e.tailnets.Client(ctx, r.tailnet)
	if err != nil {
		return err
	}
	// The call may take effect unanswered, and the edit then be taken back. So the old tags are forgotten first.
	r.record.Tags = nil
	if err := e.writeConfig(ctx, p, r); err != nil {
		return err
	}
	if err := api.Retag(ctx, r.record.DeviceID, p.tags); err != nil {
		return err
	}
	r.record.Tags = p.tags
	return nil
}
