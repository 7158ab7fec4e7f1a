// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package fleet

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// Release removes an owner's fleet from the cluster and from the tailnet. It returns nil once nothing is left.
func (e *Engine) Release(ctx context.Context, owner workload.Owner) error {
	fleet, err := e.observe(ctx, owner, live)
	if err != nil {
		return err
	}
	if fleet.StatefulSet != nil {
		if err := e.client.Remove(ctx, fleet.StatefulSet); err != nil {
			return err
		}
	}
	for _, r := range fleet.Replicas {
		if r.Pod != nil {
			// Normally the garbage collector does this, but not if the StatefulSet was deleted as an orphan.
			err = cmp.Or(err, e.client.Remove(ctx, r.Pod), error(stopping(r.Pod)))
		}
	}
	if err != nil {
		return err
	}
	for _, accessory := range accessories {
		if err := e.prune(ctx, owner, accessory.list, live, nil); err != nil {
			return err
		}
	}
	for _, r := range fleet.Replicas {
		if err := e.dismiss(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

func stopping(pod *corev1.Pod) verdict.Verdict {
	return verdict.Wait(meta.ReasonProxyStopping, "waiting for Pod %q to end before its device is removed", client.ObjectKeyFromObject(pod))
}

// trim dismisses the replicas that a fleet has been scaled down from, each once its Pod is gone.
func (e *Engine) trim(ctx context.Context, p plan, fleet *Fleet) error {
	if !slices.ContainsFunc(fleet.Replicas[p.Replicas:], func(r *Replica) bool { return r.Pod == nil }) {
		return nil
	}
	current, err := e.observe(ctx, p.Owner, live)
	if err != nil {
		return err
	}
	if set := current.StatefulSet; set != nil && *set.Spec.Replicas > p.Replicas {
		return nil
	}
	for _, r := range current.Replicas {
		if r.Ordinal < p.Replicas || r.Pod != nil {
			continue
		}
		if err := e.dismiss(ctx, r); err != nil {
			return err
		}
		fleet.Replicas = slices.DeleteFunc(fleet.Replicas, func(seen *Replica) bool { return seen.Ordinal == r.Ordinal })
	}
	return nil
}

// dismiss removes a replica that has no Pod.
func (e *Engine) dismiss(ctx context.Context, r *Replica) error {
	if err := e.retire(ctx, r); err != nil {
		return err
	}
	if r.record.DeviceID == "" && r.record.Key == nil || r.wantsNewKey() {
		// A key may have been minted and lost. Nobody knows its secret and it soon expires, so failing to find
		// it must not hold up the deletion of an object that never had working credentials.
		api, err := e.tailnets.Client(ctx, r.tailnet)
		if err == nil {
			err = api.RevokeKeys(ctx, e.keyDescription(r))
		}
		if err != nil {
			log.FromContext(ctx).Info("Could not look for unrecorded auth keys", "replica", r.Name, "error", err)
		}
	}
	for _, secret := range []*corev1.Secret{r.config, r.state} {
		if secret == nil {
			continue
		}
		if err := e.client.Remove(ctx, secret); err != nil {
			return err
		}
	}
	return nil
}

// retire deletes the replica's device, or revokes the key that was to become one.
func (e *Engine) retire(ctx context.Context, r *Replica) error {
	device := cmp.Or(r.record.DeviceID, r.reportedDevice())
	if device == "" && r.record.Key == nil {
		return nil
	}
	api, err := e.tailnets.Client(ctx, r.tailnet)
	if err != nil {
		return err
	}
	if device != "" {
		return api.DeleteDevice(ctx, device)
	}
	if err := api.RevokeKey(ctx, r.record.Key.ID); err != nil {
		return err
	}
	// The proxy may have spent the key and stopped before it could say so. It stores its machine key first.
	if machineKey := r.Report.MachineKey(); machineKey != "" {
		return api.DeleteMachine(ctx, machineKey)
	}
	return nil
}
