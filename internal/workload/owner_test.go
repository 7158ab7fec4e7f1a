// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package workload_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

func TestAnOwnerWithALongNameIsFoundFromItsObjects(t *testing.T) {
	g := NewWithT(t)
	owner := web
	owner.Name = strings.Repeat("long.", 50) + "web"
	metadata := owner.ObjectMeta("tailscale", owner.FleetName())
	g.Expect(len(metadata.Name)).To(BeNumerically("<=", 52))
	g.Expect(validation.IsDNS1035Label(metadata.Name)).To(BeEmpty())
	g.Expect(metadata.Labels).To(HaveEach(WithTransform(validation.IsValidLabelValue, BeEmpty())))
	g.Expect(owner.Owns(&metadata)).To(BeTrue())
	g.Expect(web.Owns(&metadata)).To(BeFalse())

	delete(metadata.Labels, workload.LabelManagedBy)
	g.Expect(owner.Owns(&metadata)).To(BeFalse())
}

func TestOwnersOfOneNameGetFleetsOfTheirOwn(t *testing.T) {
	ingress, elsewhere := web, web
	ingress.Type, elsewhere.Namespace = workload.OwnerIngress, "other"
	NewWithT(t).Expect(web.FleetName()).NotTo(BeElementOf(ingress.FleetName(), elsewhere.FleetName()))
}
