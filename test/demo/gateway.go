// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
	"github.com/tailnet-operator/tailnet-operator/test/e2e/samples"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox"
	"github.com/tailnet-operator/tailnet-operator/test/specs"
)

// showGateway fetches a page by an own domain, and one that a policy protects. It leaves nothing behind.
func (t tour) showGateway(ctx context.Context, cluster *rig.Rig) (err error) {
	t.step("A Gateway with an own domain. A self-signed certificate stands in for cert-manager's")
	secret := specs.TLSSecret(metav1.NamespaceDefault, "wildcard", "*.corp.example")
	defer func() {
		ctx := context.WithoutCancel(ctx)
		_, deleteErr := t.kubectl(ctx, "delete", "-k", samples.GatewayDirectory, "--ignore-not-found", "--timeout", rig.Timeout.String())
		err = errors.Join(err, deleteErr, client.IgnoreNotFound(cluster.Client.Delete(ctx, secret)))
	}()
	if err := cluster.Client.Create(ctx, secret); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"apply", "-k", samples.GatewayDirectory},
		{"wait", "--for=condition=Programmed", "--timeout", rig.Timeout.String(), "gateway/corp"},
		{"get", "gateways,httproutes,accesspolicies"},
	} {
		if err := t.show(ctx, args...); err != nil {
			return err
		}
	}

	laptop := rig.NewVisitor(cluster.Sandbox.Laptop(), "corp."+sandbox.Domain, secret)
	for _, page := range []struct {
		url    string
		status int
	}{{"https://shop.corp.example/", http.StatusOK}, {"https://shop.corp.example/admin", http.StatusForbidden}} {
		var answer rig.Answer
		if err := rig.Await(ctx, func(ctx context.Context) (err error) {
			if answer, err = laptop.Get(ctx, page.url); err == nil && answer.Status != page.status {
				err = fmt.Errorf("GET %s: %d %s", page.url, answer.Status, answer.Body)
			}
			return err
		}); err != nil {
			return err
		}
		fmt.Printf("GET %s\n    %d %s\n", page.url, answer.Status, strings.TrimSpace(answer.Body))
	}
	return nil
}
