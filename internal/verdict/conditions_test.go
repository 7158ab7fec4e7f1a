// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package verdict_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

func TestRecordFollowsKstatusFromStateToState(t *testing.T) {
	g := NewWithT(t)
	var status meta.Status
	for i, step := range []struct {
		verdict verdict.Verdict
		want    []string
	}{
		{verdict.Wait(meta.ReasonProxyStarting, "starting"), []string{"Ready=False", "Reconciling=True"}},
		{verdict.Stall(meta.ReasonInvalid, "invalid"), []string{"Ready=False", "Stalled=True"}},
		{verdict.Fail(meta.ReasonRetrying, "failing"), []string{"Ready=False", "Reconciling=True"}},
		{verdict.OK(meta.ReasonServing, "serving"), []string{"Ready=True"}},
	} {
		generation := int64(i + 1)
		step.verdict.Record(&status, generation)
		var got []string
		for _, condition := range status.Conditions {
			got = append(got, condition.Type+"="+string(condition.Status))
		}
		g.Expect(got).To(ConsistOf(step.want))
		g.Expect(status.ObservedGeneration).To(Equal(generation))
		g.Expect(status.Conditions).To(HaveEach(And(HaveField("ObservedGeneration", generation),
			HaveField("Reason", string(step.verdict.Reason)), HaveField("Message", step.verdict.Message))))
	}
}

func TestAliasCoarsensTheReason(t *testing.T) {
	alias := verdict.Alias{Type: "Alias", Ready: "ready", Pending: "pending", Invalid: "invalid", Failed: "failed"}
	for v, want := range map[verdict.Verdict]string{
		verdict.OK(meta.ReasonServing, "why"):               "ready",
		verdict.Wait(meta.ReasonProxyStarting, "why"):       "pending",
		verdict.Stall(meta.ReasonProxyClassNotFound, "why"): "pending",
		verdict.Stall(meta.ReasonInvalid, "why"):            "invalid",
		verdict.Stall(meta.ReasonPodFailing, "why"):         "failed",
		verdict.Fail(meta.ReasonRetrying, "why"):            "failed",
	} {
		var conditions []metav1.Condition
		alias.Set(&conditions, v, 1)
		NewWithT(t).Expect(conditions).To(ConsistOf(And(HaveField("Type", "Alias"), HaveField("Reason", want), HaveField("Message", "why"))))
	}
}

func TestTruncateKeepsCharactersWhole(t *testing.T) {
	g := NewWithT(t)
	fits := strings.Repeat("é", 512)
	g.Expect(verdict.Truncate(fits)).To(Equal(fits))
	g.Expect(verdict.Truncate(fits + "é")).To(Equal(strings.Repeat("é", 510) + "..."))
}
