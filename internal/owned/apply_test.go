// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package owned_test

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

func TestConvergeWritesOnlyWhatDiffers(t *testing.T) {
	r := newRig(t)
	r.Expect(r.Converge(r.ctx, generated("web", map[string]string{"a": "1", "b": "2"}))).To(Succeed())
	edited := r.stored()
	edited.Data["theirs"] = "3"
	r.Expect(r.Update(r.ctx, edited, client.FieldOwner("someone"))).To(Succeed())

	same := generated("web", map[string]string{"a": "1", "b": "2"})
	r.Expect(r.Converge(r.ctx, same)).To(Succeed())
	r.Expect(same.ResourceVersion).To(Equal(edited.ResourceVersion))

	r.Expect(r.Converge(r.ctx, generated("web", map[string]string{"a": "1"}))).To(Succeed())
	r.Expect(r.stored().Data).To(Equal(map[string]string{"a": "1", "theirs": "3"}))
}

func TestConvergeUndoesAnEditOfAnObjectThatHadSettled(t *testing.T) {
	r, data := newRig(t), map[string]string{"a": "1"}
	for range 3 {
		r.Expect(r.Converge(r.ctx, generated("web", data))).To(Succeed())
	}
	edited := r.stored()
	edited.Data["a"] = "2"
	r.Expect(r.Update(r.ctx, edited, client.FieldOwner("someone"))).To(Succeed())

	r.Expect(r.Converge(r.ctx, generated("web", data))).To(Succeed())
	r.Expect(r.stored().Data).To(Equal(data))
}

func TestConvergeLeavesAnotherOwnersObjectAlone(t *testing.T) {
	r := newRig(t)
	r.Expect(r.Create(r.ctx, generated("other", nil))).To(Succeed())
	r.Expect(verdict.Of(r.Converge(r.ctx, generated("web", map[string]string{"a": "1"})))).To(And(
		HaveField("Reason", meta.ReasonNameTaken), HaveField("Message", ContainSubstring(`ConfigMap "tailscale/child"`))))
	r.Expect(r.stored().Data).To(BeEmpty())
}

func TestWriteFailedTellsARefusalFromAFault(t *testing.T) {
	r, obj := newRig(t), generated("web", nil)
	r.Expect(r.WriteFailed(obj, nil)).To(Succeed())
	r.Expect(verdict.Of(r.WriteFailed(obj, apierrors.NewForbidden(schema.GroupResource{}, "child", errors.New("quota"))))).To(And(
		HaveField("Reason", meta.ReasonRejected), HaveField("Message", ContainSubstring("quota")), HaveField("RetryAfter", Not(BeZero()))))
	r.Expect(verdict.Of(r.WriteFailed(obj, apierrors.NewServiceUnavailable("down")))).To(HaveField("Reason", meta.ReasonRetrying))
}
