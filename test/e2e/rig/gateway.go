// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package rig

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/tailnet-operator/tailnet-operator/test/sandbox"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox/echo"
)

// RouterGroup returns the YAML of a two-replica ProxyGroup with routers, and of its GatewayClass. Both are named after the
// namespace. class may be empty.
func RouterGroup(class string) string {
	return fmt.Sprintf(`
apiVersion: proxy.tailscale.com/v1alpha1
kind: ProxyGroup
metadata: {name: $NS}
spec: {type: ingress, router: {}, proxyClass: %q}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: $NS}
spec:
  controllerName: ha-ingress.tailscale.com/gateway
  parametersRef: {group: proxy.tailscale.com, kind: ProxyGroup, name: $NS}`, class)
}

// Programmed fails, and says why, unless a Gateway answers with its present config.
func (n *Namespace) Programmed(ctx context.Context, name string) error {
	condition, err := n.rig.Condition(ctx, n.Key(name), &gatewayv1.Gateway{}, string(gatewayv1.GatewayConditionProgrammed))
	if err == nil && condition.Status != metav1.ConditionTrue {
		err = fmt.Errorf("the Gateway %s is not Programmed: %s", name, condition.Message)
	}
	return err
}

// Visitor is a tailnet device for which every name leads to one Gateway, as a wildcard record in DNS would have it.
type Visitor struct {
	*http.Client
	// Transport opens a connection for each request, unless it is changed.
	Transport *http.Transport
}

// NewVisitor returns a Visitor that trusts the tailnet's certificates, and the one in a Secret.
func NewVisitor(device sandbox.Host, gateway string, trusted *corev1.Secret) Visitor {
	client := device.HTTPClient()
	transport := client.Transport.(*http.Transport)
	dial, roots := transport.DialContext, transport.TLSClientConfig.RootCAs.Clone()
	roots.AppendCertsFromPEM(trusted.Data[corev1.TLSCertKey])
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		_, port, _ := net.SplitHostPort(address) // The dial reports a bad one.
		return dial(ctx, network, net.JoinHostPort(gateway, port))
	}
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return Visitor{Client: client, Transport: transport}
}

// Answer is a response with any status.
type Answer struct {
	Status int
	Body   string
}

// Get sends a request with some headers, each as a name and a value.
func (v Visitor) Get(ctx context.Context, url string, headers ...string) (Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return Answer{}, err
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host") // net/http keeps this header apart.
	response, err := v.Do(request)
	if err != nil {
		return Answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return Answer{Status: response.StatusCode, Body: string(body)}, err
}

// Fetch is Get for an echo server. Any status but 200 is an error.
func (v Visitor) Fetch(ctx context.Context, url string, headers ...string) (echo.Reply, error) {
	answer, err := v.Get(ctx, url, headers...)
	if err == nil && answer.Status != http.StatusOK {
		err = fmt.Errorf("GET %s: %d %s", url, answer.Status, answer.Body)
	}
	return parseReply(answer.Body, err)
}

// Request returns the Request that fetches a URL from an echo server.
func (v Visitor) Request(url string) Request {
	return func(ctx context.Context) error {
		_, err := v.Fetch(ctx, url)
		return err
	}
}
