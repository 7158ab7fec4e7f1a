// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package testenv_test

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// runStubManager keeps the manager's side of the bargain with testenv, and does nothing else but one
// write that its RBAC refuses. The operator's own suites cover the real binary.
func runStubManager() error {
	ctx := signals.SetupSignalHandler()
	flags := flag.NewFlagSet("stub", flag.ExitOnError)
	kubeconfig, port := flags.String("kubeconfig", "", ""), flags.String("webhook-port", "", "")
	probes, greeting := flags.String("health-probe-bind-address", "", ""), flags.String("greeting", "", "")
	flags.String("login-server", "", "")
	flags.String("metrics-bind-address", "", "")
	if err := flags.Parse(os.Args[1:]); err != nil {
		return err
	}
	fmt.Println(*greeting, os.Getenv("POD_NAMESPACE"))

	config, err := clientcmd.BuildConfigFromFlags("", *kubeconfig)
	if err != nil {
		return err
	}
	api := kubernetes.NewForConfigOrDie(config)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "refused"}}
	_, _ = api.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{})

	certificate, err := injectCertificate(ctx, api)
	if err != nil {
		return err
	}
	allow := admission.HandlerFunc(func(context.Context, admission.Request) admission.Response {
		return admission.Allowed("").WithWarnings("seen by the stub")
	})
	webhooks := &http.Server{
		Addr: "127.0.0.1:" + *port, Handler: &admission.Webhook{Handler: allow}, ReadHeaderTimeout: time.Minute,
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{certificate}},
	}
	failed := make(chan error, 2)
	go func() { failed <- webhooks.ListenAndServeTLS("", "") }()
	go func() {
		failed <- http.ListenAndServe(*probes, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return nil
	}
}

func injectCertificate(ctx context.Context, api kubernetes.Interface) (tls.Certificate, error) {
	chain, key, err := cert.GenerateSelfSignedCertKey("tailnet-operator-webhook-service.tailnet-operator-system.svc", nil, nil)
	if err != nil {
		return tls.Certificate{}, err
	}
	configs := api.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	var config *admissionv1.ValidatingWebhookConfiguration
	if config, err = configs.Get(ctx, "tailnet-operator-validating-webhook-configuration", metav1.GetOptions{}); err != nil {
		return tls.Certificate{}, err
	}
	for i := range config.Webhooks {
		config.Webhooks[i].ClientConfig.CABundle = chain
	}
	patch, err := json.Marshal(config)
	if err != nil {
		return tls.Certificate{}, err
	}
	if _, err := configs.Patch(ctx, config.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(chain, key)
}
