// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package testenv

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	managerAccount       = "tailnet-operator-controller-manager"
	webhookService       = "tailnet-operator-webhook-service"
	webhookConfiguration = "tailnet-operator-validating-webhook-configuration"

	tokenLifetime = 7 * 24 * time.Hour
)

// install applies the shipped manifests. Nothing runs their Deployment: a child process stands in for it.
func (e *Env) install(ctx context.Context) error {
	if _, _, err := e.Kubectl("", "apply", "--server-side", "--force-conflicts", "-k", filepath.Join(e.options.Release, "config", "default")); err != nil {
		return err
	}
	if e.options.GatewayAPI {
		if err := e.InstallGatewayAPI(ctx); err != nil {
			return err
		}
	}
	if err := e.awaitCustomKinds(ctx); err != nil {
		return fmt.Errorf("waiting for the CRDs: %w", err)
	}
	// The API server dials an ExternalName directly, and still checks the certificate against the Service's name.
	service := &corev1.Service{}
	if err := e.Client.Get(ctx, client.ObjectKey{Namespace: OperatorNamespace, Name: webhookService}, service); err != nil {
		return err
	}
	service.Spec = corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: loopback}
	if err := e.Client.Update(ctx, service); err != nil {
		return err
	}
	// Until a manager starts, the webhooks point at a closed port rather than at this host's 443.
	ports, err := freePorts(1)
	if err != nil {
		return err
	}
	if err := e.routeWebhooks(ctx, ports[0]); err != nil {
		return err
	}
	return e.writeManagerKubeconfig(ctx, OperatorNamespace, managerAccount)
}

// Reinstall applies the shipped manifests again after a test has removed them, and starts a new manager.
func (e *Env) Reinstall() error {
	e.KillManager()
	ctx, cancel := context.WithTimeout(context.Background(), setUpTimeout)
	defer cancel()
	// The first install changed these two, so applying over them would conflict.
	_, _, err := e.Kubectl("", "delete", "--ignore-not-found", "-n", OperatorNamespace, "service/"+webhookService, "validatingwebhookconfiguration/"+webhookConfiguration)
	if err != nil {
		return err
	}
	if err := e.install(ctx); err != nil {
		return err
	}
	return e.StartManager()
}

// awaitCustomKinds waits on discovery, which lags behind a CRD's Established condition.
// The garbage collector and the manager each consult it only once.
func (e *Env) awaitCustomKinds(ctx context.Context) error {
	crds := &metav1.PartialObjectMetadataList{
		TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinitionList"},
	}
	if err := e.Client.List(ctx, crds); err != nil {
		return err
	}
	server, err := discovery.NewDiscoveryClientForConfig(e.Config)
	if err != nil {
		return err
	}
	return wait.PollUntilContextCancel(ctx, pollInterval, true, func(context.Context) (bool, error) {
		lists, _ := server.ServerPreferredResources() // a failure shows as missing kinds
		resources, err := discovery.GroupVersionResources(lists)
		served := sets.New[string]()
		for resource := range resources {
			served.Insert(resource.GroupResource().String())
		}
		return !slices.ContainsFunc(crds.Items, func(crd metav1.PartialObjectMetadata) bool {
			return !served.Has(crd.Name)
		}), err
	})
}

func (e *Env) routeWebhooks(ctx context.Context, port int) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		config := &admissionv1.ValidatingWebhookConfiguration{}
		if err := e.Client.Get(ctx, client.ObjectKey{Name: webhookConfiguration}, config); err != nil {
			return err
		}
		for _, webhook := range config.Webhooks {
			webhook.ClientConfig.Service.Port = new(int32(port))
		}
		return e.Client.Update(ctx, config)
	})
}

// probeWebhook passes only once the manager answers, because this webhook fails closed.
func (e *Env) probeWebhook(ctx context.Context) error {
	return e.Client.Create(ctx, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "proxy.tailscale.com/v1alpha1",
		"kind":       "ProxyClass",
		"metadata":   map[string]any{"generateName": "webhook-probe-"},
		"spec":       map[string]any{},
	}}, client.DryRunAll)
}

func (e *Env) managerKubeconfig() string { return e.cluster.Workspace.Path("manager.kubeconfig") }

func (e *Env) writeManagerKubeconfig(ctx context.Context, namespace, serviceAccount string) error {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: serviceAccount}}
	token := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenLifetime.Seconds()))},
	}
	if err := e.Client.SubResource("token").Create(ctx, account, token); err != nil {
		return err
	}
	server, err := e.serverForManager()
	if err != nil {
		return err
	}
	const name = "manager"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: server},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token.Status.Token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	}, e.managerKubeconfig())
}
