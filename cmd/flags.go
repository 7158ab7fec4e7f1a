// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/install"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyclass"
	"github.com/tailnet-operator/tailnet-operator/internal/tailnet"
	"github.com/tailnet-operator/tailnet-operator/internal/uninstallrequest"
	"github.com/tailnet-operator/tailnet-operator/internal/version"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// settings is everything that flags and the environment decide.
type settings struct {
	namespace            string
	installation         uninstallrequest.Installation
	clusterDomain        string
	certificateRetention time.Duration
	egressHandover       time.Duration
	sweepInterval        time.Duration
	reclaimAfter         time.Duration
	clusterProxy         *url.URL
	nameserverImage      string
	fleet                fleet.Config
	tailnet              tailnet.Config
	intent               intent.Options
	serving              serving
	log                  zap.Options
}

// parseSettings reads the command line. Defaults come from the environment variables that Tailscale's operator uses.
func parseSettings(flags *flag.FlagSet, args []string) (*settings, error) {
	env := func(name, fallback string) string { return cmp.Or(strings.TrimSpace(os.Getenv(name)), fallback) }
	s := &settings{namespace: env("POD_NAMESPACE", install.Namespace)}
	s.fleet.PriorityClassName = install.PriorityClass.Fallback()
	s.tailnet.ServiceAccount = types.NamespacedName{
		Namespace: s.namespace, Name: env("OPERATOR_SERVICE_ACCOUNT_NAME", install.Account),
	}
	defaultLoadBalancer, err := strconv.ParseBool(install.DefaultLoadBalancer.Fallback())
	if err != nil {
		return nil, errors.New("OPERATOR_DEFAULT_LOAD_BALANCER must be true or false")
	}
	sharedAccount, err := strconv.ParseBool(install.SharedACMEAccount.Fallback())
	if err != nil {
		return nil, errors.New("OPERATOR_SHARED_ACME_ACCOUNT_KEY must be true or false")
	}
	gatewayAPI, err := strconv.ParseBool(install.GatewayAPI.Fallback())
	if err != nil {
		return nil, errors.New("OPERATOR_GATEWAY_API must be true or false")
	}
	s.log.Development = slices.Contains([]string{"debug", "dev"}, env("OPERATOR_LOGGING", ""))

	flags.StringVar(&s.fleet.Namespace, install.ProxyNamespace.Flag, install.ProxyNamespace.Fallback(), "The namespace that proxies run in.")
	flags.StringVar(&s.fleet.Image, install.ProxyImage.Flag, install.ProxyImage.Fallback(),
		"The image for proxies whose ProxyClass does not set one.")
	flags.StringVar(&s.fleet.APIServerImage, install.APIServerImage.Flag, install.APIServerImage.Fallback(),
		"The image for ProxyGroups of type kube-apiserver whose ProxyClass does not set one.")
	flags.StringVar(&s.fleet.RecorderImage, install.RecorderImage.Flag, install.RecorderImage.Default, "The image for Recorders that do not set one.")
	pullSecrets := flags.String(install.PullSecrets.Flag, install.PullSecrets.Fallback(),
		"Comma-separated Secrets in the proxies' namespace with which every proxy and the nameserver pull their images.")
	flags.BoolVar(&s.fleet.OmitRunAsUser, install.OmitRunAsUser.Flag, false,
		"Set no user ID on userspace proxies and the nameserver, for a cluster that assigns one, as OpenShift does.")
	tags := flags.String(install.ProxyTags.Flag, install.ProxyTags.Fallback(), "Comma-separated tags for proxies that do not set their own.")
	flags.StringVar(&s.fleet.DefaultClass, install.DefaultClass.Flag, install.DefaultClass.Fallback(),
		"The ProxyClass for proxies that do not name one.")
	flags.StringVar(&s.fleet.FirewallMode, install.FirewallMode.Flag, install.FirewallMode.Fallback(),
		"How proxies set up firewall rules: auto, iptables or nftables.")
	flags.Func(install.Networking.Flag, "The networking mode for proxies whose ProxyClass does not set one: Privileged, Capabilities or Userspace.",
		func(value string) (err error) {
			s.fleet.Networking, err = proxyclass.ParseMode(value)
			return err
		})
	flags.Var(&s.fleet.AllowedRegistries, "allowed-proxy-registries",
		"Comma-separated registries, each with an optional path, that proxy images must come from. Empty allows all.")
	flags.StringVar(&s.intent.IngressClass, install.IngressClass.Flag, install.IngressClass.Fallback(),
		"The ingressClassName of the Ingresses to serve.")
	flags.BoolVar(&s.intent.DefaultLoadBalancer, install.DefaultLoadBalancer.Flag, defaultLoadBalancer,
		"Also expose LoadBalancer Services that have no loadBalancerClass.")
	flags.BoolVar(&s.intent.SharedACMEAccount, install.SharedACMEAccount.Flag, sharedAccount,
		"Order the certificates of all ingress groups on a tailnet with one ACME account, unless a group's annotation says otherwise.")
	flags.BoolVar(&s.intent.GatewayAPI, install.GatewayAPI.Flag, gatewayAPI,
		"Serve Gateway API. It needs the rights of the kustomize component gateway-api, which also turns it on.")
	flags.StringVar(&s.tailnet.LoginServer, install.LoginServer.Flag, install.LoginServer.Fallback(),
		"The URL of the Tailscale control plane and its admin API. Empty means the one that Tailscale hosts.")
	credentials := flags.String(install.CredentialsSecret.Flag, install.CredentialsSecret.Default,
		"The Secret with the OAuth client, as NAME in the operator's namespace or as NAMESPACE/NAME.")
	flags.StringVar(&s.fleet.ClusterID, install.ClusterID.Flag, "", "Identifies this cluster on the tailnet. Empty means the UID of the kube-system namespace.")
	flags.StringVar(&s.clusterDomain, "cluster-domain", "", "The cluster's DNS domain. Empty means the one in resolv.conf.")
	flags.DurationVar(&s.certificateRetention, "certificate-retention", 7*24*time.Hour,
		"How long to keep a Tailscale Service's certificate after its last use, so that recreating the Service needs no new one.")
	flags.DurationVar(&s.egressHandover, "egress-handover", 35*time.Second,
		"How long an egress Service's old proxies keep serving it after it moves to or from a ProxyGroup. Must exceed the TTL of cluster DNS.")
	flags.DurationVar(&s.sweepInterval, "sweep-interval", time.Minute,
		"How often to compare each tailnet with the cluster, to replace what was deleted from the tailnet and to delete what is no longer used.")
	flags.DurationVar(&s.reclaimAfter, "reclaim-offline-after", 0,
		"Delete a device that has a hostname which the operator needs, if it has the same tags and has been offline this long. 0 turns this off.")
	flags.DurationVar(&s.fleet.OrphanGrace, "orphan-grace", time.Hour,
		"How long to keep the devices, Tailscale Services and certificates of an object that disappeared without its finalizer running, in case it is restored.")
	flags.DurationVar(&s.fleet.HostnameHold, "hostname-hold", 10*time.Minute,
		"How long a hostname that is released stays reserved for the namespace that had it. 0 turns this off.")
	flags.Func("cluster-http-proxy", "An HTTP proxy that reaches cluster Services, for an operator that runs outside the cluster.",
		func(value string) (err error) {
			s.clusterProxy, err = url.ParseRequestURI(value)
			return err
		})
	flags.StringVar(&s.nameserverImage, "nameserver-image", "", "The image that contains /nameserver and /router. Empty means the operator's image.")
	version.Bind(flags)
	s.serving.bind(flags)
	s.log.BindFlags(flags)
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	if flags.NArg() > 0 {
		// Flag parsing stops at the first argument, so any later flag would be silently ignored.
		return nil, fmt.Errorf("unexpected argument %q; write each flag as --name=value", flags.Arg(0))
	}

	s.tailnet.Credentials = install.SecretNamed(*credentials, s.namespace)
	if s.clusterDomain = strings.Trim(s.clusterDomain, ". "); s.clusterDomain == "" {
		resolvConf, _ := os.ReadFile("/etc/resolv.conf") // Outside a Pod there may be none.
		s.clusterDomain = clusterDomain(string(resolvConf))
	}
	if s.fleet.DefaultTags, err = intent.ParseTags(*tags); err != nil {
		return nil, fmt.Errorf("--proxy-tags: %w", err)
	}
	if s.fleet.PullSecrets, err = workload.ParsePullSecrets(*pullSecrets); err != nil {
		return nil, fmt.Errorf("--%s: %w", install.PullSecrets.Flag, err)
	}
	return s, s.validate()
}

// logsBodies is the verbosity at which client-go logs request and response bodies.
const logsBodies = 8

func (s *settings) validate() error {
	var errs []error
	if len(s.fleet.DefaultTags) == 0 {
		errs = append(errs, errors.New("--proxy-tags needs at least one tag"))
	}
	if err := s.fleet.AllowedRegistries.Check(s.fleet.Image); err != nil {
		errs = append(errs, fmt.Errorf("--proxy-image %q %w", s.fleet.Image, err))
	}
	// An install that runs neither of these need not have them in its registries, so only a fleet that uses one checks that.
	if _, err := proxyclass.ParseImage(s.fleet.APIServerImage); err != nil {
		errs = append(errs, fmt.Errorf("--%s %q %w", install.APIServerImage.Flag, s.fleet.APIServerImage, err))
	}
	if _, err := proxyclass.ParseImage(s.fleet.RecorderImage); err != nil {
		errs = append(errs, fmt.Errorf("--%s %q %w", install.RecorderImage.Flag, s.fleet.RecorderImage, err))
	}
	if !slices.Contains([]string{"", "auto", "iptables", "nftables"}, s.fleet.FirewallMode) {
		errs = append(errs, fmt.Errorf("--proxy-firewall-mode %q must be auto, iptables or nftables", s.fleet.FirewallMode))
	}
	if s.fleet.Namespace == "" {
		errs = append(errs, errors.New("--proxy-namespace must not be empty"))
	}
	if s.tailnet.Credentials.Namespace == "" || s.tailnet.Credentials.Name == "" {
		errs = append(errs, errors.New("--credentials-secret must be NAME or NAMESPACE/NAME"))
	}
	if s.sweepInterval <= 0 {
		errs = append(errs, errors.New("--sweep-interval must be a positive duration, such as 1m"))
	}
	if s.reclaimAfter < 0 {
		errs = append(errs, errors.New("--reclaim-offline-after must be a duration such as 24h, or 0 to turn it off"))
	}
	if s.fleet.OrphanGrace < 0 {
		errs = append(errs, errors.New("--orphan-grace must be a duration such as 1h, or 0 to keep nothing"))
	}
	if s.fleet.HostnameHold < 0 {
		errs = append(errs, errors.New("--hostname-hold must be a duration such as 10m, or 0 to turn it off"))
	}
	if s.log.Level != nil && s.log.Level.Enabled(-logsBodies) {
		errs = append(errs, fmt.Errorf("--zap-log-level must be below %d, the level at which the Kubernetes client logs the content of Secrets", logsBodies))
	}
	if s.intent.IngressClass == "" {
		errs = append(errs, errors.New("--ingress-class must not be empty"))
	}
	return errors.Join(errs...)
}

// clusterClient returns an HTTP client for Services in the cluster. It ignores HTTP_PROXY, which is
// meant for traffic that leaves the cluster.
func (s *settings) clusterClient() *http.Client {
	return &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(s.clusterProxy)}}
}

// clusterDomain finds the cluster's domain in a Pod's resolv.conf, which searches svc.<domain>.
func clusterDomain(resolvConf string) string {
	for line := range strings.Lines(resolvConf) {
		if fields := strings.Fields(line); len(fields) > 0 && fields[0] == "search" {
			for i := len(fields) - 1; i > 0; i-- {
				if domain, ok := strings.CutPrefix(fields[i], "svc."); ok {
					return strings.TrimSuffix(domain, ".")
				}
			}
		}
	}
	return "cluster.local"
}
