// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package rig

import (
	"context"
	"fmt"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
)

// Condition reads the object at key into obj, and returns one of its conditions.
func (r *Rig) Condition(ctx context.Context, key client.ObjectKey, obj client.Object, conditionType string) (metav1.Condition, error) {
	if err := r.Client.Get(ctx, key, obj); err != nil {
		return metav1.Condition{}, err
	}
	return ConditionOf(obj, conditionType)
}

// Ready reads the object at key into obj, and fails unless it is Ready.
func (r *Rig) Ready(ctx context.Context, key client.ObjectKey, obj client.Object) error {
	if err := r.Client.Get(ctx, key, obj); err != nil {
		return err
	}
	return CheckReady(obj)
}

// CheckReady fails, with the reason and message, unless an object is Ready.
func CheckReady(obj client.Object) error {
	ready, err := ConditionOf(obj, meta.ConditionReady)
	if err == nil && ready.Status != metav1.ConditionTrue {
		return fmt.Errorf("%s is not Ready: %s: %s", obj.GetName(), ready.Reason, ready.Message)
	}
	return err
}

// ConditionOf returns a condition of any kind of object. It fails if there is none for the current generation.
func ConditionOf(obj client.Object, conditionType string) (metav1.Condition, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return metav1.Condition{}, err
	}
	var view struct {
		Status meta.Status `json:"status"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &view); err != nil {
		return metav1.Condition{}, err
	}
	condition := apimeta.FindStatusCondition(view.Status.Conditions, conditionType)
	if condition == nil || condition.ObservedGeneration != obj.GetGeneration() {
		return metav1.Condition{}, fmt.Errorf("%s has no %s condition for generation %d", obj.GetName(), conditionType, obj.GetGeneration())
	}
	return *condition, nil
}
