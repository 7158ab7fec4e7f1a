// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxy

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

const fieldManager = "tailscale-container"

// entries are keys of a Secret. A nil value removes its key.
type entries map[string][]byte

// store is the Kubernetes API as a proxy sees it, with the permissions of its Pod's ServiceAccount.
type store struct {
	namespace, name string
	secrets         coreclient.SecretInterface
	reviews         authorizationclient.SelfSubjectAccessReviewInterface
	canPatch        bool
}

func newStore(admin *rest.Config, pod *corev1.Pod, name string) (*store, error) {
	account := pod.Spec.ServiceAccountName
	if account == "" {
		account = "default"
	}
	config := rest.CopyConfig(admin)
	config.Impersonate.UserName = fmt.Sprintf("system:serviceaccount:%s:%s", pod.Namespace, account)
	core, err := coreclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	authorization, err := authorizationclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &store{
		namespace: pod.Namespace,
		name:      name,
		secrets:   core.Secrets(pod.Namespace),
		reviews:   authorization.SelfSubjectAccessReviews(),
	}, nil
}

// open checks the proxy's permissions, and returns what the state Secret holds.
func (s *store) open(ctx context.Context) (entries, error) {
	for _, verb := range []string{"get", "update"} {
		if !s.may(ctx, verb) {
			return nil, fmt.Errorf("not allowed to %s state Secret %s", verb, s.name)
		}
	}
	s.canPatch = s.may(ctx, "patch")
	secret, err := s.secrets.Get(ctx, s.name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: s.name}}
		secret, err = s.secrets.Create(ctx, secret, metav1.CreateOptions{})
	}
	if err != nil {
		return nil, fmt.Errorf("opening state Secret %s: %w", s.name, err)
	}
	return secret.Data, nil
}

// may reports whether the proxy may use a verb on its state Secret. It retries for a second, because a new Role takes
// a moment to apply, and a real container would take that long to start.
func (s *store) may(ctx context.Context, verb string) bool {
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Namespace: s.namespace, Verb: verb, Resource: "secrets", Name: s.name,
		},
	}}
	err := wait.ExponentialBackoffWithContext(ctx, wait.Backoff{Duration: 100 * time.Millisecond, Steps: 10},
		func(ctx context.Context) (bool, error) {
			answer, err := s.reviews.Create(ctx, review, metav1.CreateOptions{})
			return err == nil && answer.Status.Allowed, err
		})
	return err == nil
}

// report writes to the state Secret as containerboot does: without permission to patch, it writes nothing.
func (s *store) report(ctx context.Context, data entries) error {
	if !s.canPatch {
		return nil
	}
	return s.patch(ctx, s.name, data)
}

// persist writes to the state Secret as tailscaled does: without permission to patch, it uses an update.
func (s *store) persist(ctx context.Context, data entries) error {
	if s.canPatch {
		return s.patch(ctx, s.name, data)
	}
	secret, err := s.secrets.Get(ctx, s.name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if secret.Data == nil {
		secret.Data = entries{}
	}
	maps.Copy(secret.Data, data)
	_, err = s.secrets.Update(ctx, secret, metav1.UpdateOptions{FieldManager: fieldManager})
	return err
}

func (s *store) patch(ctx context.Context, name string, data entries) error {
	body, err := json.Marshal(map[string]entries{"data": data})
	if err != nil {
		return err
	}
	_, err = s.secrets.Patch(ctx, name, types.StrategicMergePatchType, body, metav1.PatchOptions{FieldManager: fieldManager})
	if err != nil {
		return fmt.Errorf("writing Secret %s: %w", name, err)
	}
	return nil
}

func (s *store) reportJSON(ctx context.Context, key string, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.report(ctx, entries{key: body})
}
