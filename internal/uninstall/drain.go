// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package uninstall

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/internal/controller/drain"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/uninstallrequest"
)

const (
	pollInterval   = 250 * time.Millisecond
	callOffTimeout = 15 * time.Second
)

func (p *Plan) request() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: p.namespace, Name: uninstallrequest.Name}}
}

func (p *Plan) deleteRequest(ctx context.Context) error { return p.delete(ctx, p.request()) }

// drain asks the operator to take everything off the tailnet, and waits until it has.
func (p *Plan) drain(ctx context.Context, say func(string)) error {
	say("Draining")
	if err := p.ask(ctx); err != nil {
		return err
	}
	var waitingFor string
	err := wait.PollUntilContextTimeout(ctx, pollInterval, p.DrainTimeout, true, func(ctx context.Context) (bool, error) {
		request, err := kube.Find[corev1.ConfigMap](ctx, p.client, p.namespace, uninstallrequest.Name)
		if err != nil {
			return false, err
		}
		if request == nil {
			return false, errors.New("the drain request was deleted before the drain was done")
		}
		if now := request.Data[drain.KeyWaitingFor]; now != "" && now != waitingFor {
			waitingFor = now
			say("Waiting for " + waitingFor)
		}
		return request.Data[drain.KeyState] == drain.StateDone, nil
	})
	switch {
	case err != nil && ctx.Err() != nil:
		return errors.New("the drain was interrupted")
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("the drain did not finish in %s. `kubectl describe` on what is left says why.\n"+
			"Fix that and try again, or leave it on the tailnet with --keep-devices", p.DrainTimeout)
	}
	return err
}

// ask creates the drain request, or uses the existing one. It first deletes a request from an earlier install, whose
// answer would be mistaken for the current one.
func (p *Plan) ask(ctx context.Context) error {
	existing, err := kube.Find[corev1.ConfigMap](ctx, p.client, p.namespace, uninstallrequest.Name)
	if err != nil {
		return err
	}
	if existing != nil && uninstallrequest.InstallationOf(p.deployment).IsLeftover(existing) {
		if err := p.client.Remove(ctx, existing); err != nil {
			return err
		}
	}
	if err := p.client.Create(ctx, p.request()); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("ask for a drain: %w", err)
	}
	return nil
}

// callOff deletes the drain request after a failure that leaves the operator running, and adds the outcome to cause.
func (p *Plan) callOff(ctx context.Context, cause error) error {
	if !p.running() || p.KeepDevices {
		return cause
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callOffTimeout)
	defer cancel()
	if err := p.deleteRequest(ctx); err != nil {
		return fmt.Errorf("%w.\nThe drain is still in force: %w.\nTo call it off, run `kubectl -n %s delete configmap %s`", cause, err, p.namespace, uninstallrequest.Name)
	}
	return fmt.Errorf("%w.\nThe drain is called off, and the operator stays. Services and Ingresses go back on the tailnet; "+
		"apply again any other objects that the drain deleted", cause)
}
