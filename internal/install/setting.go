// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package install

import (
	"cmp"
	"os"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tailnet-operator/tailnet-operator/internal/proxyclass"
)

// Setting is a flag of the manager whose value the kubectl plugin also needs.
type Setting struct {
	Flag string
	// Env, if set, is the environment variable that supplies the flag's default.
	// Tailscale's operator uses the same name.
	Env     string
	Default string
	// Value, if set, is the Helm value that sets the flag.
	Value string
}

// The settings.
var (
	ProxyNamespace      = Setting{Flag: "proxy-namespace", Env: "OPERATOR_NAMESPACE", Default: "tailscale", Value: "proxyConfig.namespace"}
	ProxyImage          = Setting{Flag: "proxy-image", Env: "PROXY_IMAGE", Default: proxyclass.DefaultImage, Value: "proxyConfig.image"}
	APIServerImage      = Setting{Flag: "apiserver-proxy-image", Env: "K8S_PROXY_IMAGE", Default: proxyclass.DefaultAPIServerImage}
	RecorderImage       = Setting{Flag: "recorder-image", Default: proxyclass.DefaultRecorderImage}
	ProxyTags           = Setting{Flag: "proxy-tags", Env: "PROXY_TAGS", Default: "tag:k8s", Value: "proxyConfig.defaultTags"}
	DefaultClass        = Setting{Flag: "proxy-default-class", Env: "PROXY_DEFAULT_CLASS", Value: "proxyConfig.defaultProxyClass"}
	FirewallMode        = Setting{Flag: "proxy-firewall-mode", Env: "PROXY_FIREWALL_MODE", Default: "auto", Value: "proxyConfig.firewallMode"}
	PullSecrets         = Setting{Flag: "proxy-image-pull-secrets", Env: "PROXY_IMAGE_PULL_SECRETS", Value: "imagePullSecrets"}
	OmitRunAsUser       = Setting{Flag: "omit-run-as-user", Default: "false", Value: "openshift.enabled"}
	PriorityClass       = Setting{Env: "PROXY_PRIORITY_CLASS_NAME"}
	Networking          = Setting{Flag: "proxy-networking"}
	IngressClass        = Setting{Flag: "ingress-class", Env: "OPERATOR_INGRESS_CLASS_NAME", Default: "tailscale", Value: "ingressClass.name"}
	DefaultLoadBalancer = Setting{Flag: "default-load-balancer", Env: "OPERATOR_DEFAULT_LOAD_BALANCER", Default: "false"}
	SharedACMEAccount   = Setting{Flag: "shared-acme-account-key", Env: "OPERATOR_SHARED_ACME_ACCOUNT_KEY", Default: "false", Value: "operatorConfig.sharedACMEAccountKey"}
	GatewayAPI          = Setting{Flag: "gateway-api", Env: "OPERATOR_GATEWAY_API", Default: "false", Value: "gatewayAPI.enabled"}
	LoginServer         = Setting{Flag: "login-server", Env: "OPERATOR_LOGIN_SERVER", Value: "loginServer"}
	CredentialsSecret   = Setting{Flag: "credentials-secret", Default: "operator-oauth"}
	WebhookPort         = Setting{Flag: "webhook-port", Default: "9443", Value: "operatorConfig.webhookPort"}
	ClusterID           = Setting{Flag: "cluster-id"}
)

// Fallback returns the value to use if the flag is not given: the environment variable, or else the default.
func (s Setting) Fallback() string { return cmp.Or(strings.TrimSpace(os.Getenv(s.Env)), s.Default) }

// In returns the setting's value in a container's arguments and environment. It does not resolve
// valueFrom or envFrom.
func (s Setting) In(container *corev1.Container) string {
	value := s.Default
	for _, env := range container.Env {
		if env.Name == s.Env {
			value = cmp.Or(strings.TrimSpace(env.Value), s.Default)
		}
	}
	args := slices.Concat(container.Command, container.Args)
	for i, arg := range args {
		switch name, given, joined := strings.Cut(arg, "="); {
		case s.Flag == "" || (name != "--"+s.Flag && name != "-"+s.Flag):
		case joined:
			value = given
		case s.Default == "false": // A boolean flag takes no separate value.
			value = "true"
		case i+1 < len(args):
			value = args[i+1]
		}
	}
	return value
}

// SecretNamed parses a value of --credentials-secret. A bare name refers to a Secret in namespace.
func SecretNamed(value, namespace string) types.NamespacedName {
	if elsewhere, name, ok := strings.Cut(value, "/"); ok {
		return types.NamespacedName{Namespace: elsewhere, Name: name}
	}
	return types.NamespacedName{Namespace: namespace, Name: value}
}
