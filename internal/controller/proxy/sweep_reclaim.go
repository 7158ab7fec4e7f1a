// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/tailnet"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// freedName is the hostname that an orphan had on a tailnet.
type freedName struct{ tailnet, hostname string }

// reclaimNames gives our devices and Tailscale Services the hostnames that they lost to dead devices: to one of our own
// orphans, or to any other if the admin opted in.
func (s sweep) reclaimNames(ctx context.Context) error {
	byID, byName := map[string]tailnet.Device{}, map[string]tailnet.Device{}
	for _, device := range s.devices {
		byID[device.ID], byName[device.Hostname] = device, device
	}
	var errs []error
	owed := sets.New[freedName]()
	for _, held := range s.holdings {
		name := freedName{s.tailnet, held.Hostname}
		ours, listed := byID[held.DeviceID]
		if listed && !fleet.IsStandIn(ours.Hostname, held.Hostname) {
			continue
		}
		owed.Insert(name)
		if _, freed := s.freed.Load(name); listed && (freed || s.ReclaimAfter > 0) {
			errs = append(errs, s.rename(ctx, byName, held))
		}
	}
	for key := range s.freed.Range {
		if name := key.(freedName); name.tailnet == s.tailnet && !owed.Has(name) {
			s.freed.Delete(name)
		}
	}
	if s.ReclaimAfter <= 0 {
		return errors.Join(errs...)
	}

	var services haingressv1alpha1.TailscaleServiceList
	errs = append(errs, s.Client.List(ctx, &services, client.UnsafeDisableDeepCopy))
	for _, ts := range services.Items {
		if ts.Status.Tailnet != s.tailnet || ts.Status.Hostname == "" || verdict.Recorded(ts.Status.Status).Reason != meta.ReasonHostnameTaken {
			continue
		}
		tags := s.Fleets.TagsOrDefault(intent.Tags(ts.Spec.Tags))
		_, err := s.evict(ctx, byName, ts.Status.Hostname, tags) // The registrar keeps trying for the name.
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// rename gives a device the hostname that it asks for, if that is free or can be freed.
func (s sweep) rename(ctx context.Context, byName map[string]tailnet.Device, held fleet.Holding) error {
	// The name may be free already, if the process was killed between these two steps.
	if free, err := s.evict(ctx, byName, held.Hostname, held.Tags); !free {
		return err
	}
	// Credentials need not allow Services, and then the attempt is all that is lost.
	services, _ := s.services()
	if _, taken := services[proxyconfig.ServiceNamed(held.Hostname)]; taken {
		return nil
	}
	return s.api.ResetName(ctx, held.DeviceID)
}

// evict deletes the device with a hostname, if it is long offline, has just the tags of the newcomer, and is no replica
// of this cluster's. It reports whether no device has the name now.
func (s sweep) evict(ctx context.Context, byName map[string]tailnet.Device, hostname string, tags []string) (bool, error) {
	holder, taken := byName[hostname]
	if !taken {
		return true, nil
	}
	dead := s.ReclaimAfter > 0 && !holder.OfflineSince.IsZero() && time.Since(holder.OfflineSince) >= s.ReclaimAfter
	if !dead || s.held.Has(holder.ID) || len(tags) == 0 || !tailnet.SameSet(holder.Tags, tags) {
		return false, nil
	}
	log.FromContext(ctx).Info("Deleting an offline device to reclaim its name", "hostname", hostname, "device", holder.ID, "since", holder.OfflineSince)
	err := s.api.DeleteDevice(ctx, holder.ID)
	return err == nil, err
}
