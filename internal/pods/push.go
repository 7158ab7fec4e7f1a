// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package pods

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/internal/owned"
)

// Topic is a set of mounted files with one writer. It is also the name of the Pod annotation that holds their Stamp.
type Topic string

const (
	firstPushDelay = 500 * time.Millisecond
	maxPushDelay   = 30 * time.Second
)

// Stamp says which content was pushed to a Pod, how often, and when last.
type Stamp struct {
	digest  string
	Attempt int
	at      int64 // Unix milliseconds
}

const stampFormat = "%s %d %d"

func (s Stamp) String() string { return fmt.Sprintf(stampFormat, s.digest, s.Attempt, s.at) }

// ParseStamp reads what String returned. Anything else gives the zero Stamp.
func ParseStamp(text string) Stamp {
	var s Stamp
	if _, err := fmt.Sscanf(text, stampFormat, &s.digest, &s.Attempt, &s.at); err != nil || s.Attempt < 0 {
		return Stamp{}
	}
	return s
}

// LastStamp returns the stamp of the latest push to a Pod, or the zero Stamp.
func LastStamp(pod *corev1.Pod, topic Topic) Stamp { return ParseStamp(pod.Annotations[string(topic)]) }

func digest(files ...[]byte) string {
	return fmt.Sprintf("%.6x", sha256.Sum256(slices.Concat(files...)))
}

// Next returns the stamp that follows s for some content, or how long it is until that is due.
func (s Stamp) Next(files ...[]byte) (Stamp, time.Duration) {
	next := Stamp{digest: digest(files...), at: time.Now().UnixMilli()}
	if s.digest != next.digest {
		return next, 0
	}
	next.Attempt = s.Attempt + 1
	return next, min(time.Until(time.UnixMilli(s.at).Add(s.Delay())), maxPushDelay)
}

// Delay is how long to wait for the proxy's echo before the next attempt.
func (s Stamp) Delay() time.Duration { return min(firstPushDelay<<min(s.Attempt, 10), maxPushDelay) }

// Push changes an annotation of a Pod, which makes kubelet refresh the Pod's volumes now instead of within a minute or so.
// Kubelet may still have the old files cached, so call Push again after the delay that it returns, until the Pod
// reports that it has loaded them. A call that comes too early does nothing.
func Push(ctx context.Context, c owned.Client, pod *corev1.Pod, topic Topic, files ...[]byte) (time.Duration, error) {
	next, wait := LastStamp(pod, topic).Next(files...)
	if wait > 0 {
		return wait, nil
	}
	patch := client.MergeFrom(pod.DeepCopy())
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, string(topic), next.String())
	return next.Delay(), c.WriteFailed(pod, client.IgnoreNotFound(c.Patch(ctx, pod, patch)))
}

// PushUpTo is Push for files whose loading the Pod does not report. It stops after a number of attempts.
func PushUpTo(ctx context.Context, c owned.Client, pod *corev1.Pod, topic Topic, attempts int, files ...[]byte) (time.Duration, error) {
	if last := LastStamp(pod, topic); last.digest == digest(files...) && last.Attempt+1 >= attempts {
		return 0, nil
	}
	return Push(ctx, c, pod, topic, files...)
}
