// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package kubelet

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// snapshot is the content of a volume at one moment. It is never modified.
type snapshot struct {
	files   map[string][]byte
	version int
}

func (v *snapshot) subPath(sub string) *snapshot {
	part := &snapshot{files: map[string][]byte{}}
	for name, content := range v.files {
		if within(name, sub) {
			part.files[strings.TrimPrefix(name, sub)] = content
		}
	}
	return part
}

// source is a Secret or ConfigMap, or some of its keys.
type source struct {
	secret   bool
	name     string
	items    []corev1.KeyToPath
	optional *bool
}

// sourcesOf returns nothing for other kinds of volume, which stay empty.
func sourcesOf(volume corev1.Volume) []source {
	var sources []source
	if s := volume.Secret; s != nil {
		sources = append(sources, source{true, s.SecretName, s.Items, s.Optional})
	}
	if c := volume.ConfigMap; c != nil {
		sources = append(sources, source{false, c.Name, c.Items, c.Optional})
	}
	if volume.Projected != nil {
		for _, projection := range volume.Projected.Sources {
			if s := projection.Secret; s != nil {
				sources = append(sources, source{true, s.Name, s.Items, s.Optional})
			}
			if c := projection.ConfigMap; c != nil {
				sources = append(sources, source{false, c.Name, c.Items, c.Optional})
			}
		}
	}
	return sources
}

// fetch reads from the API server, not a cache, so that staleness happens only when a test asks for it.
func (w *worker) fetch(ctx context.Context, src source) (map[string][]byte, error) {
	optional := src.optional != nil && *src.optional
	data, err := w.fetchAll(ctx, src)
	if apierrors.IsNotFound(err) && optional {
		return nil, nil
	}
	if err != nil || len(src.items) == 0 {
		return data, err
	}
	files := map[string][]byte{}
	for _, item := range src.items {
		if content, ok := data[item.Key]; ok {
			files[item.Path] = content
		} else if !optional {
			return nil, fmt.Errorf("%q has no key %q", src.name, item.Key)
		}
	}
	return files, nil
}

func (w *worker) fetchAll(ctx context.Context, src source) (map[string][]byte, error) {
	api, namespace := w.kubelet.API.CoreV1(), w.pod.Load().Namespace
	if src.secret {
		secret, err := api.Secrets(namespace).Get(ctx, src.name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		if secret.Type != corev1.SecretTypeServiceAccountToken {
			return secret.Data, nil
		}
		// This stands in for the token controller, which fills the Secret in only if the account exists.
		account, err := api.ServiceAccounts(namespace).Get(ctx, secret.Annotations[corev1.ServiceAccountNameKey], metav1.GetOptions{})
		return map[string][]byte{
			corev1.ServiceAccountTokenKey: []byte(account.Name), corev1.ServiceAccountNamespaceKey: []byte(namespace), corev1.ServiceAccountRootCAKey: nil,
		}, err
	}
	configMap, err := api.ConfigMaps(namespace).Get(ctx, src.name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	data := map[string][]byte{}
	maps.Copy(data, configMap.BinaryData)
	for key, value := range configMap.Data {
		data[key] = []byte(value)
	}
	return data, nil
}

// readVolumes returns the Pod's volumes as they should be now. A volume that cannot be read keeps its
// mounted content, and is reported in the error.
func (w *worker) readVolumes(ctx context.Context, pod *corev1.Pod) (volumes map[string]*snapshot, failure error) {
	volumes = map[string]*snapshot{}
	if mounted := w.volumes.Load(); mounted != nil {
		maps.Copy(volumes, *mounted)
	}
	for _, declared := range pod.Spec.Volumes {
		files, err := w.readVolume(ctx, declared)
		switch old := volumes[declared.Name]; {
		case err != nil:
			failure = fmt.Errorf("volume %s: %w", declared.Name, err)
		case old == nil:
			volumes[declared.Name] = &snapshot{files: files}
		case !maps.EqualFunc(old.files, files, bytes.Equal):
			volumes[declared.Name] = &snapshot{files: files, version: old.version + 1}
		}
	}
	return volumes, failure
}

func (w *worker) readVolume(ctx context.Context, declared corev1.Volume) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, src := range sourcesOf(declared) {
		part, err := w.fetch(ctx, src)
		if err != nil {
			return nil, err
		}
		maps.Copy(files, part)
	}
	return files, nil
}

// syncVolumes mounts the volumes, and later refreshes them if the Pod's annotations changed or a test asked.
func (w *worker) syncVolumes(ctx context.Context, pod *corev1.Pod) error {
	mounted, asked := w.volumes.Load(), w.refreshWanted.Swap(false)
	if mounted != nil && !asked && maps.Equal(pod.Annotations, w.annotations) {
		return nil
	}
	volumes, err := w.readVolumes(ctx, pod)
	w.annotations = pod.Annotations
	if mounted == nil {
		if err == nil {
			w.volumes.Store(&volumes)
		}
		return err
	}
	if err != nil {
		w.log.Info("Volume not refreshed", "reason", err)
	}
	if maps.Equal(volumes, *mounted) {
		return nil
	}
	if w.servedStale = !w.servedStale && !asked && w.kubelet.StaleRefresh.Load(); w.servedStale {
		return nil
	}
	w.volumes.Store(&volumes)
	if c := w.container.Load(); c != nil {
		c.wake.send()
	}
	return nil
}
