// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package kube_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// takeEvents returns the Events since the last call.
func (r rig) takeEvents() []string {
	var list eventsv1.EventList
	r.Expect(r.List(r.ctx, &list)).To(Succeed())
	var events []string
	for _, emitted := range list.Items {
		events = append(events, emitted.Type+": "+emitted.Note)
		r.Expect(r.Delete(r.ctx, &emitted)).To(Succeed())
	}
	return events
}

func TestAnnouncerSpeaksOnlyOfChanges(t *testing.T) {
	r, obj := newRig(t), generated("web", nil)
	announcer := kube.NewAnnouncer(r.Client)
	warnings := verdict.Warnings{{Reason: meta.ReasonSettingIgnored, Message: "ignored"}}
	starting, serving := verdict.Wait(meta.ReasonNoReplicas, "starting"), verdict.OK(meta.ReasonServing, "serving")
	for i, step := range []struct {
		uid     types.UID
		verdict verdict.Verdict
		want    []string
	}{
		{"first", starting, []string{"Warning: ignored", "Normal: starting"}},
		{"first", starting, nil},
		{"first", verdict.Stall(meta.ReasonPodFailing, "failing"), []string{"Warning: failing"}},
		{"first", serving, []string{"Normal: serving"}},
		{"first", verdict.Verdict{}, nil},
		{"second", serving, []string{"Warning: ignored"}},
	} {
		obj.UID = step.uid
		announcer.Announce(r.ctx, obj, step.verdict, warnings)
		r.Expect(r.takeEvents()).To(ConsistOf(step.want), "step %d", i)
	}
}

func TestAnnouncerRepeatsWhatItFailedToSay(t *testing.T) {
	r, obj := newRig(t), generated("web", nil)
	obj.UID = "uid"
	down, flaky := true, r.Client
	flaky.Client = interceptor.NewClient(r.Live.(client.WithWatch), interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, created client.Object, opts ...client.CreateOption) error {
			if down {
				return apierrors.NewServiceUnavailable("down")
			}
			return c.Create(ctx, created, opts...)
		},
	})
	announcer := kube.NewAnnouncer(flaky)
	for _, down = range []bool{true, false, false} {
		announcer.Announce(r.ctx, obj, verdict.Stall(meta.ReasonPodFailing, "failing"), nil)
	}
	r.Expect(r.takeEvents()).To(ConsistOf("Warning: failing"))
}

func TestAnnouncerSpeaksOfARoutineWaitOnlyIfItLasts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, obj := newRig(t), generated("web", nil)
		obj.UID = "uid"
		announcer := kube.NewAnnouncer(r.Client)
		// after announces v, and returns the Events of a span of the bubble's clock.
		after := func(v verdict.Verdict, span time.Duration) []string {
			announcer.Announce(r.ctx, obj, v, nil)
			<-time.After(span)
			synctest.Wait()
			return r.takeEvents()
		}
		starting, loading := verdict.Wait(meta.ReasonProxyStarting, "starting"), verdict.Wait(meta.ReasonConfigPending, "loading")
		r.Expect(after(starting, verdict.Patience/2)).To(BeEmpty())
		r.Expect(after(loading, verdict.Patience/2)).To(BeEmpty())
		r.Expect(after(loading, verdict.Patience/2)).To(ConsistOf("Normal: loading"))
		r.Expect(after(loading, time.Hour)).To(BeEmpty())
		r.Expect(after(starting, verdict.Patience/2)).To(BeEmpty())
		r.Expect(after(verdict.OK(meta.ReasonServing, "serving"), time.Hour)).To(ConsistOf("Normal: serving"))
	})
}
