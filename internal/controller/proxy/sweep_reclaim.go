// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy

import (
	"context"
	"errors"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/tailnet"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// reclaimNames frees the hostnames that our devices and Tailscale Services lost to dead devices, if the admin opted in.
func (s sweep) reclaimNames(ctx context.Context) error {
	if s.ReclaimAfter <= 0 {
		return nil
	}
	byID, byName := map[string]tailnet.Device{}, map[string]tailnet.Device{}
	for _, device := range s.devices {
		byID[device.ID], byName[device.Hostname] = device, device
	}
	var errs []error
	for _, held := range s.holdings {
		if ours, listed := byID[held.DeviceID]; !listed || !fleet.IsStandIn(ours.Hostname, held.Hostname) {
			continue
		}
		// The name may be free already, if the process was killed between these two steps.
		free, err := s.evict(ctx, byName, held.Hostname, held.Tags)
		if free {
			err = s.api.ResetName(ctx, held.DeviceID)
		}
		errs = append(errs, err)
	}

	var services haingressv1alpha1.TailscaleServiceList
	errs = append(errs, s.Client.List(ctx, &services, client.UnsafeDisableDeepCopy))
	for _, ts := range services.Items {
		if ts.Status.Tailnet != s.tailnet || ts.Status.Hostname == "" || verdict.Recorded(ts.Status.Status).Reason != meta.ReasonHostnameTaken {
			continue
		}
		tags := intent.Tags(ts.Spec.Tags)
		if len(tags) == 0 {
			tags = s.Fleets.DefaultTags
		}
		_, err := s.evict(ctx, byName, ts.Status.Hostname, tags) // The registrar keeps trying for the name.
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// evict deletes the device with a hostname, if it is long offline, has just the tags of the newcomer, and is no replica
// of this cluster's. It reports whether no device has the name now.
func (s sweep) evict(ctx context.Context, byName map[string]tailnet.Device, hostname string, tags []string) (bool, error) {
	holder, taken := byName[hostname]
	if !taken {
		return true, nil
	}
	dead := !holder.OfflineSince.IsZero() && time.Since(holder.OfflineSince) >= s.ReclaimAfter
	ours := slices.ContainsFunc(s.holdings, func(held fleet.Holding) bool { return held.DeviceID == holder.ID })
	if !dead || ours || len(tags) == 0 || !tailnet.SameSet(holder.Tags, tags) {
		return false, nil
	}
	log.FromContext(ctx).Info("Deleting an offline device to reclaim its name", "hostname", hostname, "device", holder.ID, "since", holder.OfflineSince)
	err := s.api.DeleteDevice(ctx, holder.ID)
	return err == nil, err
}
