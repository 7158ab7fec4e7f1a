// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package haingress

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// parent is the Ingress or Service that a TailscaleService was generated for.
type parent struct {
	kind, name string
	// uid is empty if a restore has dropped the owner reference.
	uid types.UID
}

// parentOf returns the zero value for a TailscaleService that a user wrote.
func parentOf(ts metav1.Object) parent {
	if ts.GetLabels()[workload.LabelManagedBy] != workload.ManagedBy {
		return parent{}
	}
	if owner := metav1.GetControllerOfNoCopy(ts); owner != nil {
		return parent{kind: owner.Kind, name: owner.Name, uid: owner.UID}
	}
	for _, kind := range []string{"Ingress", "Service"} {
		if name, ok := strings.CutPrefix(ts.GetName(), workload.TailscaleServiceName(kind, "")); ok {
			return parent{kind: kind, name: name}
		}
	}
	return parent{}
}

// parentVanished reports whether a TailscaleService was generated for an object that no longer exists, even if a new object
// has the same name. The operator's finalizer did not run on that object, so the deletion of the TailscaleService is no
// evidence that the user wanted the Tailscale Service deleted.
func (c *Controllers) parentVanished(ctx context.Context, ts client.Object) bool {
	var obj client.Object
	from := parentOf(ts)
	switch from.kind {
	case "Ingress":
		obj = &networkingv1.Ingress{}
	case "Service":
		obj = &corev1.Service{}
	default:
		return false
	}
	err := c.Client.Get(ctx, client.ObjectKey{Namespace: ts.GetNamespace(), Name: from.name}, obj, client.UnsafeDisableDeepCopy)
	return err != nil || from.uid != obj.GetUID()
}
