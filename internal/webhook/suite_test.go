// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package webhook_test

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/test/fixture"
	"github.com/tailnet-operator/tailnet-operator/test/testenv"
)

var env = fixture.NewSuite(testenv.Options{
	ManagerFlags: []string{"--allowed-proxy-registries", "docker.io/tailscale,ghcr.io/tailscale"},
})

func TestWebhooks(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Webhooks")
}

type warningLog []string

func (w *warningLog) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	*w = append(*w, text)
}

// admit returns what the API server would answer to the creation of obj: its warnings, and its refusal.
func admit(obj client.Object) ([]string, error) {
	GinkgoHelper()
	var warnings warningLog
	config := rest.CopyConfig(env.Config)
	config.WarningHandlerWithContext = &warnings
	c, err := client.New(config, client.Options{Scheme: env.Client.Scheme(), Mapper: env.Client.RESTMapper()})
	Expect(err).NotTo(HaveOccurred())
	err = c.Create(context.Background(), obj, client.DryRunAll)
	return warnings, err
}

// faultyFields returns the field paths that a refusal names.
func faultyFields(err error) []string {
	GinkgoHelper()
	Expect(err).To(MatchError(apierrors.IsInvalid, "IsInvalid"))
	refusal, _ := errors.AsType[*apierrors.StatusError](err)
	var fields []string
	for _, cause := range refusal.Status().Details.Causes {
		fields = append(fields, cause.Field)
	}
	return fields
}
