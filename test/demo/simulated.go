// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/test/testenv"
)

// simulated runs the demo with no containers, and so with no traffic. obstacle is why the sandbox cannot run.
func simulated(ctx context.Context, obstacle string) (err error) {
	fmt.Printf("This host cannot run containers: %s\n", obstacle)
	fmt.Println("The operator and the API server below are real. The proxies and the tailnet are SIMULATED.")

	t := tour{label: "[simulated] ", noDeployments: true}
	t.step("Starting a Kubernetes API server, and installing the operator")
	env, err := testenv.Start(testenv.Options{})
	if err != nil {
		return err
	}
	defer func() {
		t.step("Cleaning up")
		err = errors.Join(err, env.Stop())
	}()
	env.Tailnet.PutDevice("laptop") // The target of the egress samples.
	t.client = env.Client
	t.applied = func(ctx context.Context) error { return simulateEndpoints(ctx, env.Client) }
	t.kubectl = func(ctx context.Context, args ...string) (string, error) {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		stdout, _, err := env.Kubectl("", args...)
		return stdout, err
	}

	if _, err := t.applySamples(ctx); err != nil {
		return err
	}
	t.step("The devices on the tailnet")
	for _, device := range env.Tailnet.Devices() {
		fmt.Println(strings.TrimSpace(fmt.Sprintf("%-36s %s", device.FQDN, strings.Join(device.Tags, ","))))
	}
	fmt.Println("\nNo page was fetched: simulated proxies carry no traffic. To see some, run `make demo` as root on Linux.")
	return nil
}

// simulateEndpoints gives each Service that selects Pods a ready endpoint. A ProxyGroup does not advertise a Service
// that has none.
func simulateEndpoints(ctx context.Context, c client.Client) error {
	var services corev1.ServiceList
	if err := c.List(ctx, &services, client.InNamespace(metav1.NamespaceDefault)); err != nil {
		return err
	}
	for _, svc := range services.Items {
		if len(svc.Spec.Selector) == 0 {
			continue
		}
		if err := c.Create(ctx, &discoveryv1.EndpointSlice{
			ObjectMeta:  metav1.ObjectMeta{Namespace: svc.Namespace, Name: svc.Name, Labels: map[string]string{discoveryv1.LabelServiceName: svc.Name}},
			AddressType: discoveryv1.AddressTypeIPv4,
			Endpoints:   []discoveryv1.Endpoint{{Addresses: []string{"192.0.2.1"}, Conditions: discoveryv1.EndpointConditions{Ready: new(true)}}},
		}); err != nil {
			return err
		}
	}
	return nil
}
