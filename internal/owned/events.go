// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package owned

import (
	"cmp"
	"context"
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/reference"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/names"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create

// Emit creates one Normal Event, for a one-off action rather than for the state of obj.
func (c Client) Emit(ctx context.Context, obj client.Object, reason meta.Reason, format string, args ...any) {
	regarding, err := reference.GetReference(c.Scheme(), obj)
	if err != nil {
		log.FromContext(ctx).Error(err, "Could not refer to an object in an Event")
		return
	}
	c.CreateEvent(ctx, *regarding, corev1.EventTypeNormal, reason, fmt.Sprintf(format, args...))
}

// CreateEvent creates an Event, and reports whether it succeeded.
func (c Client) CreateEvent(ctx context.Context, regarding corev1.ObjectReference, eventType string, reason meta.Reason, message string) bool {
	instance, _ := os.Hostname()
	err := c.Create(ctx, &eventsv1.Event{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: cmp.Or(regarding.Namespace, metav1.NamespaceDefault), GenerateName: names.DNSLabel(regarding.Name, 50) + "-",
		},
		EventTime:           metav1.NowMicro(),
		ReportingController: FieldOwner,
		ReportingInstance:   FieldOwner + "/" + instance,
		Action:              "Reconcile",
		Regarding:           regarding,
		Type:                eventType,
		Reason:              string(reason),
		Note:                verdict.Truncate(message),
	})
	if err != nil {
		log.FromContext(ctx).V(1).Info("Could not emit an Event", "reason", reason, "error", err)
	}
	return err == nil
}
