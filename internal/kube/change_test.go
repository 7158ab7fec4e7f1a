// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package kube_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/internal/kube"
)

func TestChangeNeverOverwritesANewerView(t *testing.T) {
	r, obj := newRig(t), configMap(map[string]string{"a": "1"})
	r.Expect(r.Create(r.ctx, obj)).To(Succeed())
	old := obj.DeepCopy()
	r.Expect(r.Change(r.ctx, obj, func() { obj.Data["a"] = "2" })).To(Succeed())

	r.Expect(r.Change(r.ctx, old, func() {})).To(Succeed(), "no change, so no write to conflict")
	r.Expect(r.Change(r.ctx, old, func() { old.Data["a"] = "3" })).To(MatchError(kube.IsStale, "IsStale"))
	r.Expect(r.stored().Data).To(HaveKeyWithValue("a", "2"))
}

func TestCleanUpToleratesAnObjectThatIsGone(t *testing.T) {
	const finalizer = "example.com/cleanup"
	r, obj := newRig(t), configMap(nil)
	r.Expect(r.Create(r.ctx, obj)).To(Succeed())
	r.Expect(r.SetFinalizer(r.ctx, obj, finalizer, true)).To(Succeed())
	r.Expect(r.Remove(r.ctx, obj)).To(Succeed())
	r.Expect(r.SetFinalizer(r.ctx, r.stored(), finalizer, false)).To(Succeed())
	r.Expect(r.stored()).To(BeNil())

	r.Expect(r.Remove(r.ctx, obj)).To(Succeed())
	r.Expect(r.SetFinalizer(r.ctx, obj, finalizer, false)).To(Succeed())
	r.Expect(r.SetFinalizer(r.ctx, obj, finalizer, true)).NotTo(Succeed())
}
