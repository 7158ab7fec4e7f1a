// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package fleet

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Topic is a set of files with one writer. It is also the Pod annotation that holds that writer's stamp.
type Topic string

const (
	topicConfig Topic = "proxy.tailscale.com/config-stamp"
	// topicUnechoed is the part of the config that a proxy does not confirm. It gets a fixed number of pushes.
	topicUnechoed Topic = "proxy.tailscale.com/unechoed-stamp"
)

const unechoedPushes = 3

const (
	firstPushDelay = 500 * time.Millisecond
	maxPushDelay   = 30 * time.Second
)

// stamp says which content was pushed to a Pod, how often, and when last.
type stamp struct {
	digest  string
	attempt int
	at      int64 // Unix milliseconds
}

const stampFormat = "%s %d %d"

func (s stamp) String() string { return fmt.Sprintf(stampFormat, s.digest, s.attempt, s.at) }

func parseStamp(text string) stamp {
	var s stamp
	if _, err := fmt.Sscanf(text, stampFormat, &s.digest, &s.attempt, &s.at); err != nil || s.attempt < 0 {
		return stamp{}
	}
	return s
}

func lastStamp(pod *corev1.Pod, topic Topic) stamp { return parseStamp(pod.Annotations[string(topic)]) }

func digest(files ...[]byte) string {
	return fmt.Sprintf("%.6x", sha256.Sum256(slices.Concat(files...)))
}

// next returns the stamp that follows s for some content, or how long it is until that is due.
func (s stamp) next(files ...[]byte) (stamp, time.Duration) {
	next := stamp{digest: digest(files...), at: time.Now().UnixMilli()}
	if s.digest != next.digest {
		return next, 0
	}
	next.attempt = s.attempt + 1
	return next, min(time.Until(time.UnixMilli(s.at).Add(s.delay())), maxPushDelay)
}

// delay is how long to wait for the proxy's echo before the next attempt.
func (s stamp) delay() time.Duration { return min(firstPushDelay<<min(s.attempt, 10), maxPushDelay) }

// Push has kubelet refresh a Pod's volumes now, rather than within a minute or so, by changing an annotation.
// Kubelet's own copy may still be the old one, so call it again, after the delay that it returns, until the proxy
// has echoed the files. Calling it early does nothing.
func (e *Engine) Push(ctx context.Context, pod *corev1.Pod, topic Topic, files ...[]byte) (time.Duration, error) {
	next, wait := lastStamp(pod, topic).next(files...)
	if wait > 0 {
		return wait, nil
	}
	patch := client.MergeFrom(pod.DeepCopy())
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, string(topic), next.String())
	return next.delay(), e.client.WriteFailed(pod, client.IgnoreNotFound(e.client.Patch(ctx, pod, patch)))
}

// PushUpTo is Push for files that are not echoed. It stops after a number of attempts.
func (e *Engine) PushUpTo(ctx context.Context, pod *corev1.Pod, topic Topic, attempts int, files ...[]byte) (time.Duration, error) {
	if last := lastStamp(pod, topic); last.digest == digest(files...) && last.attempt+1 >= attempts {
		return 0, nil
	}
	return e.Push(ctx, pod, topic, files...)
}
