// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package kubelet

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

var (
	reference   = regexp.MustCompile(`\$\$|\$\([^)]*\)`)
	subscripted = regexp.MustCompile(`^metadata\.(labels|annotations)\['(.*)'\]$`)
)

// expand replaces $(NAME) as Kubernetes does: $$ escapes, and an unknown name stays as written.
func expand(text string, env map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, ok := env[match[2:len(match)-1]]; ok {
			return value
		}
		return match
	})
}

// environment resolves a container's variables in order, so that each sees only those before it.
func (w *worker) environment(ctx context.Context, pod *corev1.Pod, spec *corev1.Container) (map[string]string, error) {
	env := map[string]string{}
	for _, from := range spec.EnvFrom {
		var src source
		if ref := from.SecretRef; ref != nil {
			src = source{secret: true, name: ref.Name, optional: ref.Optional}
		} else if ref := from.ConfigMapRef; ref != nil {
			src = source{name: ref.Name, optional: ref.Optional}
		}
		values, err := w.fetch(ctx, src)
		if err != nil {
			return nil, err
		}
		for name, value := range values {
			env[from.Prefix+name] = string(value)
		}
	}
	for _, variable := range spec.Env {
		var src source
		item := func(key string) []corev1.KeyToPath { return []corev1.KeyToPath{{Key: key, Path: variable.Name}} }
		switch from := variable.ValueFrom; {
		case from == nil:
			env[variable.Name] = expand(variable.Value, env)
			continue
		case from.FieldRef != nil:
			env[variable.Name] = w.field(pod, from.FieldRef.FieldPath)
			continue
		case from.SecretKeyRef != nil:
			ref := from.SecretKeyRef
			src = source{secret: true, name: ref.Name, optional: ref.Optional, items: item(ref.Key)}
		case from.ConfigMapKeyRef != nil:
			ref := from.ConfigMapKeyRef
			src = source{name: ref.Name, optional: ref.Optional, items: item(ref.Key)}
		default:
			return nil, fmt.Errorf("the source of variable %s is not simulated", variable.Name)
		}
		values, err := w.fetch(ctx, src)
		if err != nil {
			return nil, err
		}
		if value, ok := values[variable.Name]; ok {
			env[variable.Name] = string(value)
		}
	}
	return env, nil
}

// field implements the downward API.
func (w *worker) field(pod *corev1.Pod, fieldPath string) string {
	if match := subscripted.FindStringSubmatch(fieldPath); match != nil {
		if match[1] == "labels" {
			return pod.Labels[match[2]]
		}
		return pod.Annotations[match[2]]
	}
	addresses := make([]string, len(w.addresses))
	for i, address := range w.addresses {
		addresses[i] = address.IP
	}
	return map[string]string{
		"metadata.name":           pod.Name,
		"metadata.namespace":      pod.Namespace,
		"metadata.uid":            string(pod.UID),
		"spec.nodeName":           NodeName,
		"spec.serviceAccountName": pod.Spec.ServiceAccountName,
		"status.podIP":            addresses[0],
		"status.podIPs":           strings.Join(addresses, ","),
	}[fieldPath]
}
