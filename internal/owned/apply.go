// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package owned

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/names"
	"github.com/tailnet-operator/tailnet-operator/internal/timing"
	"github.com/tailnet-operator/tailnet-operator/internal/upstream"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// annotationDigest holds a digest of the last apply, which shows when a field is no longer wanted.
const annotationDigest = "proxy.tailscale.com/applied-digest"

// The types of decoded JSON, as package unstructured has them.
type (
	jsonValue  = any
	jsonObject = map[string]jsonValue
)

// comparison identifies a version of an object, and what it was compared with.
type comparison struct {
	resourceVersion string
	desired         [sha256.Size]byte
}

// settledMemory is how long a Client remembers that a version of an object needs no apply.
const settledMemory = time.Hour

// ObstacleRetry is how often to retry a write that was refused for a cause that no watch reports, such as a quota.
var ObstacleRetry = timing.Scaled(10 * time.Second)

// Converge creates or updates a generated object by server-side apply, and then fills desired with the result.
// It writes nothing if the object already matches, or differs only by what a mutating webhook did to the last apply.
// It never touches an object that belongs to someone else.
func (c Client) Converge(ctx context.Context, desired client.Object) error {
	return c.converge(ctx, desired, includes)
}

// ConvergeSpec is Converge for an object whose meaning changes if someone adds to its spec, such as a NetworkPolicy.
// The spec of desired must have every field that the API server would default.
func (c Client) ConvergeSpec(ctx context.Context, desired client.Object) error {
	return c.converge(ctx, desired, func(have, want jsonValue) bool {
		return includes(have, want) && reflect.DeepEqual(have.(jsonObject)["spec"], want.(jsonObject)["spec"])
	})
}

func (c Client) converge(ctx context.Context, desired client.Object, matches func(have, want jsonValue) bool) error {
	encoded, err := json.Marshal(desired)
	if err != nil {
		return err
	}
	digest := sha256.Sum256(encoded)
	configure := sync.OnceValues(func() (*unstructured.Unstructured, error) { return c.applyConfiguration(desired) })
	// The cache may lag behind the last write, holds only objects with the operator's label, and has no managed fields.
	for _, from := range []client.Reader{c, c.Live} {
		current := kube.Blank(desired)
		if err := from.Get(ctx, client.ObjectKeyFromObject(desired), current); apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return fmt.Errorf("read %s: %w", c.Describe(desired), err)
		}
		if err := c.CheckOwner(current, desired); err != nil {
			return err
		}
		compared := comparison{current.GetResourceVersion(), digest}
		if last, _ := c.settled.Get(current.GetUID()); last != compared {
			config, err := configure()
			fields, conversionErr := runtime.DefaultUnstructuredConverter.ToUnstructured(current)
			if err := errors.Join(err, conversionErr); err != nil {
				return err
			}
			fields["apiVersion"], fields["kind"] = config.GetAPIVersion(), config.GetKind()
			if !matches(fields, config.Object) && !onlyMutated(current, config) {
				continue
			}
			c.settled.Set(current.GetUID(), compared, settledMemory)
		}
		reflect.ValueOf(desired).Elem().Set(reflect.ValueOf(current).Elem())
		return nil
	}

	config, err := configure()
	if err != nil {
		return err
	}
	if err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(config), client.ForceOwnership); err != nil {
		return c.WriteFailed(desired, err)
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(config.Object, desired)
}

// CreateOwned creates a generated object that the cache does not show. If the name is in use, it returns a verdict for
// someone else's object, and an error that satisfies kube.IsStale for the operator's own.
func (c Client) CreateOwned(ctx context.Context, desired client.Object) error {
	err := c.Create(ctx, desired)
	if apierrors.IsAlreadyExists(err) {
		current := kube.Blank(desired)
		readErr := c.Live.Get(ctx, client.ObjectKeyFromObject(desired), current)
		if taken := c.CheckOwner(current, desired); readErr == nil && taken != nil {
			return taken
		}
		return err
	}
	return c.WriteFailed(desired, err)
}

// RemoveGenerated deletes the object with the name of desired, if the cache shows it and it has the same owner.
func (c Client) RemoveGenerated(ctx context.Context, desired client.Object) error {
	current := kube.Blank(desired)
	if err := c.Get(ctx, client.ObjectKeyFromObject(desired), current); err != nil || c.CheckOwner(current, desired) != nil {
		return client.IgnoreNotFound(err)
	}
	return c.Remove(ctx, current)
}

// CheckOwner returns a verdict unless current was generated for the same owner as desired.
func (c Client) CheckOwner(current, desired client.Object) error {
	if owner, _ := workload.OwnerOf(desired); owner.Owns(current) {
		return nil
	}
	fix := "delete it, or choose another name"
	if upstream.Generated(current) {
		fix = "Tailscale's own operator made it, and it may hold a device, so try `kubectl tailnet migrate` before you delete it"
	}
	return verdict.Stall(meta.ReasonNameTaken, "%s exists and was not made for this object, so it is left alone; %s",
		c.Describe(current), fix).Retry(ObstacleRetry)
}

// WriteFailed explains why obj could not be written. It returns nil for a nil err.
func (c Client) WriteFailed(obj client.Object, err error) error {
	switch {
	case err == nil:
		return nil
	case apierrors.IsInvalid(err) || apierrors.IsForbidden(err):
		refusal := verdict.Stall(meta.ReasonRejected, "the API server refused %s: %v", c.Describe(obj), err)
		return fmt.Errorf("%w: %w", refusal.Retry(ObstacleRetry), err)
	}
	return fmt.Errorf("write %s: %w", c.Describe(obj), err)
}

// applyConfiguration returns the fields that desired sets. The builders use the API's own types, because a
// ProxyClass embeds them. They rely on omitempty, and must set nothing whose zero value would be sent by accident.
func (c Client) applyConfiguration(desired client.Object) (*unstructured.Unstructured, error) {
	gvk, err := c.GroupVersionKindFor(desired)
	if err != nil {
		return nil, err
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(desired.DeepCopyObject())
	if err != nil {
		return nil, err
	}
	delete(fields, "status")
	config := &unstructured.Unstructured{Object: fields}
	config.SetGroupVersionKind(gvk)
	encoded, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	err = unstructured.SetNestedField(fields, names.Digest(string(encoded)), "metadata", "annotations", annotationDigest)
	return config, err
}

// HasTemplate reports whether a StatefulSet's Pod template has every field that template sets.
func HasTemplate(set *appsv1.StatefulSet, template corev1.PodTemplateSpec) bool {
	have, haveErr := runtime.DefaultUnstructuredConverter.ToUnstructured(&set.Spec.Template)
	want, wantErr := runtime.DefaultUnstructuredConverter.ToUnstructured(&template)
	return haveErr == nil && wantErr == nil && includes(have, want)
}

// includes reports whether the JSON value have holds all of want. A field that is only in have is a default, or
// belongs to another field manager.
func includes(have, want jsonValue) bool {
	switch want := want.(type) {
	case nil:
		return true
	case jsonObject:
		have, _ := have.(jsonObject)
		for key, value := range want {
			if !includes(have[key], value) {
				return false
			}
		}
		return true
	case []jsonValue:
		have, _ := have.([]jsonValue)
		return slices.EqualFunc(have, want, includes)
	}
	return have == want
}
