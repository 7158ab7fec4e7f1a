// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package reconciler_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
	"github.com/tailnet-operator/tailnet-operator/internal/reconciler"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

type rig struct {
	*WithT
	owned.Client
	ctx context.Context
}

func newRig(t *testing.T) rig {
	return rig{NewWithT(t), owned.Uncached(fake.NewClientBuilder().Build()), t.Context()}
}

func newObject() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "tailscale", Name: "child"}}
}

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

func TestEventRecorderEmitsOnlyChanges(t *testing.T) {
	r, obj := newRig(t), newObject()
	recorder := reconciler.NewEventRecorder(r.Client)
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
		recorder.Record(r.ctx, obj, step.verdict, warnings)
		r.Expect(r.takeEvents()).To(ConsistOf(step.want), "step %d", i)
	}
}

func TestEventRecorderRetriesAFailedEvent(t *testing.T) {
	r, obj := newRig(t), newObject()
	obj.UID = "uid"
	down := true
	flaky := interceptor.NewClient(r.Live.(client.WithWatch), interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, created client.Object, opts ...client.CreateOption) error {
			if down {
				return apierrors.NewServiceUnavailable("down")
			}
			return c.Create(ctx, created, opts...)
		},
	})
	recorder := reconciler.NewEventRecorder(owned.Uncached(flaky))
	for _, down = range []bool{true, false, false} {
		recorder.Record(r.ctx, obj, verdict.Stall(meta.ReasonPodFailing, "failing"), nil)
	}
	r.Expect(r.takeEvents()).To(ConsistOf("Warning: failing"))
}

func TestEventRecorderIsMorePatientInABurst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		recorder := reconciler.NewEventRecorder(r.Client)
		record := func(i int, v verdict.Verdict) {
			obj := newObject()
			obj.Name, obj.UID = fmt.Sprint("app-", i), "uid"
			recorder.Record(r.ctx, obj, v, nil)
		}
		after := func(span time.Duration) []string {
			<-time.After(span)
			synctest.Wait()
			return r.takeEvents()
		}
		const burst = 20
		loading := verdict.Wait(meta.ReasonConfigPending, "loading")
		for i := range burst {
			record(i, loading)
		}
		r.Expect(after(verdict.Patience)).To(HaveLen(1))
		r.Expect(after(verdict.PatienceBehind(burst) - verdict.Patience)).To(HaveLen(burst - 1))

		for i := range burst {
			record(i, verdict.Verdict{})
		}
		record(burst, loading)
		r.Expect(after(verdict.Patience)).To(HaveLen(1), "the burst is over")
	})
}

func TestEventRecorderEmitsARoutineWaitOnlyIfItLasts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, obj := newRig(t), newObject()
		obj.UID = "uid"
		recorder := reconciler.NewEventRecorder(r.Client)
		// after records v, and returns the Events of a span of the bubble's clock.
		after := func(v verdict.Verdict, span time.Duration) []string {
			recorder.Record(r.ctx, obj, v, nil)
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
