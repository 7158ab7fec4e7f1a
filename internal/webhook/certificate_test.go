// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package webhook_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tailnet-operator/tailnet-operator/internal/webhook/servingcert"
	"github.com/tailnet-operator/tailnet-operator/test/testenv"
)

var _ = Describe("The webhooks' certificate", func() {
	var secret *corev1.Secret
	var configuration *admissionv1.ValidatingWebhookConfiguration
	trust := func(certificate []byte) OmegaMatcher {
		return HaveField("Webhooks", HaveEach(HaveField("ClientConfig.CABundle", ContainSubstring(string(certificate)))))
	}
	// The webhook fails closed, so a ProxyClass is admitted only if the API server trusts the webhook's certificate.
	admitClass := func() error {
		_, err := admit(env.ProxyClass(classSpec{}))
		return err
	}

	BeforeEach(func() {
		secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.OperatorNamespace, Name: servingcert.SecretName}}
		configuration = &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: servingcert.ConfigurationName}}
		Expect(env.Refresh(secret)).To(Succeed())
	})

	It("is issued again, trusted and served after its Secret is deleted", func() {
		old := secret.Data[corev1.TLSCertKey]
		env.Delete(secret)
		Eventually(env.Object(secret)).Should(HaveField("Data", HaveKeyWithValue(corev1.TLSCertKey, Not(Equal(old)))))
		Eventually(env.Object(configuration)).Should(And(trust(secret.Data[corev1.TLSCertKey]), Not(trust(old))))
		env.AwaitQuiet()
		Eventually(admitClass).Should(Succeed())
	})

	It("is trusted again after the configuration is replaced", func() {
		env.Edit(configuration, func() {
			for i := range configuration.Webhooks {
				configuration.Webhooks[i].ClientConfig.CABundle = nil
			}
		})
		Eventually(env.Object(configuration)).Should(trust(secret.Data[corev1.TLSCertKey]))
		env.AwaitQuiet()
		Eventually(admitClass).Should(Succeed())
	})
})
