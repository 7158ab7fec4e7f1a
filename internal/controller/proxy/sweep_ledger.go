// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// +kubebuilder:rbac:groups="",namespace=tailnet-operator-system,resources=configmaps,verbs=list;watch;create;patch

const (
	ledgerName = "tailnet-operator-devices"
	// annotationLedgerUID holds the ledger's own UID. One that is restored from a backup has another, and starts out
	// empty, because the Secrets of the devices in it may not be back yet.
	annotationLedgerUID = "proxy.tailscale.com/ledger-uid"
)

// ledger is the IDs of our devices on one tailnet. Nothing on a device says that it is ours, and the Secrets that do
// can be lost, so this second record is kept in another namespace.
type ledger struct {
	client  kube.Client
	stored  *corev1.ConfigMap
	key     string
	devices sets.Set[string]
}

func openLedger(ctx context.Context, c kube.Client, namespace, tailnetName string) (ledger, error) {
	stored, err := kube.Find[corev1.ConfigMap](ctx, c, namespace, ledgerName)
	if stored == nil {
		stored = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: ledgerName, Labels: map[string]string{workload.LabelManagedBy: workload.ManagedBy},
		}}
	}
	// No Tailnet's name has an underscore.
	book := ledger{client: c, stored: stored, key: cmp.Or(tailnetName, "_own"), devices: sets.New[string]()}
	if stored.Labels[workload.LabelManagedBy] != workload.ManagedBy {
		return book, fmt.Errorf("%s is not ours; delete it", c.Describe(stored))
	}
	if !book.restored() {
		book.devices.Insert(strings.Fields(stored.Data[book.key])...)
	}
	return book, err
}

func (l ledger) restored() bool {
	return l.stored.Annotations[annotationLedgerUID] != string(l.stored.UID)
}

func (l ledger) write(ctx context.Context, devices sets.Set[string]) error {
	if devices.Equal(l.devices) {
		return nil
	}
	if l.stored.UID == "" {
		if err := l.client.Create(ctx, l.stored); err != nil {
			return l.client.WriteFailed(l.stored, err)
		}
	}
	return l.client.Change(ctx, l.stored, func() {
		if l.restored() || l.stored.Data == nil {
			l.stored.Data = map[string]string{}
		}
		metav1.SetMetaDataAnnotation(&l.stored.ObjectMeta, annotationLedgerUID, string(l.stored.UID))
		if l.stored.Data[l.key] = strings.Join(sets.List(devices), "\n"); len(devices) == 0 {
			delete(l.stored.Data, l.key)
		}
	})
}

// setupLedger registers the controller that enters each device in the ledger as soon as it has joined. Only the sweep,
// which has a list of the tailnet, takes one out.
func (s *Sweeper) setupLedger(mgr ctrl.Manager) error {
	var pace kube.Pacer
	pass, err := kube.UnlessRival(mgr, nil, nil, func(ctx context.Context, req ctrl.Request) error {
		if err := pace.Admit(req.Name); err != nil {
			return err
		}
		joined, err := s.Fleets.RecordedDevices(ctx, req.Name)
		if pace.Resize(req.Name, len(joined)); len(joined) == 0 {
			return err
		}
		book, err := openLedger(ctx, s.Client, s.Namespace, req.Name)
		if err != nil {
			return nil // The sweep reports it.
		}
		return book.write(ctx, book.devices.Clone().Insert(joined...))
	})
	if err != nil {
		return err
	}
	b := ctrl.NewControllerManagedBy(mgr).Named("device-ledger").WithOptions(kube.ControllerOptions())
	return s.Fleets.WatchRecords(b, func(tailnet string) ctrl.Request {
		return ctrl.Request{NamespacedName: types.NamespacedName{Name: tailnet}}
	}).Complete(pass)
}
