// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package testenv sets up, in one call, the operator as it ships on a real API server: the manifests
// of config/default, the manager's binary under its own RBAC, a fake tailnet and simulated proxies.
package testenv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/tailnet-operator/tailnet-operator/test/fakeproxy"
	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
	"github.com/tailnet-operator/tailnet-operator/test/testenv/controlplane"
)

// Where the shipped manifests put things, and the credentials that Start stores.
const (
	OperatorNamespace = "tailnet-operator-system"
	ProxyNamespace    = "tailscale"
	CredentialsSecret = "operator-oauth"
	ClientID          = "operator"
	ClientSecret      = "operator-secret"
)

// HeadscaleDomain is the MagicDNS suffix of the operator's own tailnet, if that is on Headscale.
const HeadscaleDomain = "hs.internal"

var ownDomains = map[faketailnet.Dialect]string{faketailnet.Hosted: faketailnet.DefaultDomain, faketailnet.Headscale: HeadscaleDomain}

// setUpTimeout bounds each wait. It is generous because suites start side by side on small machines.
const setUpTimeout = 2 * time.Minute

// Options configures an Env. The zero value is usable.
type Options struct {
	// Scheme is the client's, and gets client-go's kinds added.
	Scheme *runtime.Scheme
	// ManagerFlags and ManagerEnv ("NAME=value") are added at every start of the manager.
	ManagerFlags, ManagerEnv []string
	// ManagerOutput gets a copy of the manager's log.
	ManagerOutput io.Writer
	// GatewayAPI installs the CRDs of Gateway API and the rights of the component gateway-api, and turns the flag on.
	GatewayAPI bool
	// SkipManager leaves it to StartManager. Until then, the webhooks that fail closed refuse everything.
	SkipManager bool
	// SkipCredentials leaves CredentialsSecret uncreated.
	SkipCredentials bool
	// SkipAuditLog spares the API server the log that ManagerWrites reads.
	SkipAuditLog bool
	// IPFamilies are the families of each Pod's addresses. The default is IPv4 alone. Services can have either.
	IPFamilies []corev1.IPFamily
	// Intercept, if set, wraps the handlers of all that the manager asks of the API server and of the admin API.
	Intercept func(next http.Handler) http.Handler
	// Peer, if set, is a binary of Tailscale's own operator, to install and run as the manager in place of ours. It
	// joins the tailnet, so Intercept has to add a control plane, and the caller has to be cut off from the internet.
	Peer string
	// Dialect is the control plane of the operator's own tailnet.
	Dialect faketailnet.Dialect
	// SharesTailnetOf, if set, is another cluster whose tailnet this one is on.
	SharesTailnetOf *Env
	// Release, if set, is another source tree, whose manifests and bin/manager are used until Upgrade.
	Release string
	// Logger gets the logs of envtest and the simulated proxies. The default discards them.
	Logger logr.Logger
}

// Env is a running environment. Start and stop its manager from one goroutine at a time.
type Env struct {
	// Client reads from the API server with no cache. It, Config and the file Kubeconfig are a cluster admin's.
	Client     client.WithWatch
	Config     *rest.Config
	Kubeconfig string
	// Tailnet serves its admin API at TailnetURL, which is the manager's login server.
	Tailnet    *faketailnet.Tailnet
	TailnetURL string
	Proxies    *fakeproxy.Proxies
	Routers    *Routers
	// KubeProxy gets every request that the manager makes to a ClusterIP.
	KubeProxy *KubeProxy

	options Options
	cluster *controlplane.ControlPlane
	// stopTailnets has a function for each admin API.
	stopTailnets []func()
	services     *httptest.Server
	relay        *httptest.Server
	binary       func() (string, error)
	manager      *manager
	log          logBuffer
	// peerEnv is the environment that the peer's Deployment spells out.
	peerEnv []string
}

// Start returns once the manager is ready and its webhooks answer. The working directory must be
// inside the repository. The manager is $MANAGER_BIN, or else is built from ./cmd.
func Start(options Options) (*Env, error) {
	if options.GatewayAPI {
		options.ManagerEnv = append(slices.Clip(options.ManagerEnv), "OPERATOR_GATEWAY_API=true")
	}
	logf.SetLogger(options.Logger) // has no effect if the caller has set one
	policy := auditPolicy
	if options.SkipAuditLog {
		policy = ""
	}
	cluster, err := controlplane.Start(policy)
	if err != nil {
		return nil, err
	}
	e := &Env{Config: cluster.Config, Kubeconfig: cluster.Kubeconfig, options: options, cluster: cluster}
	e.binary, e.log.copy = sync.OnceValues(e.findManager), options.ManagerOutput
	if err := e.setUp(); err != nil {
		return nil, errors.Join(err, e.Stop())
	}
	return e, nil
}

func (e *Env) setUp() (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), setUpTimeout)
	defer cancel()

	scheme := e.options.Scheme
	if scheme == nil {
		scheme = runtime.NewScheme()
	}
	if err := clientgoscheme.AddToScheme(scheme); err != nil {
		return err
	}
	if e.Client, err = client.NewWithWatch(e.Config, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	install := e.install
	if e.options.Peer != "" {
		install = e.installPeer
	}
	if err := install(ctx); err != nil {
		return fmt.Errorf("installing the operator: %w", err)
	}

	e.Routers = newRouters(e.Config)
	e.KubeProxy = newKubeProxy(e.Client)
	e.services = httptest.NewServer(e.KubeProxy)

	if first := e.options.SharesTailnetOf; first != nil {
		e.Tailnet, e.TailnetURL = first.Tailnet, first.TailnetURL
	} else {
		e.Tailnet, e.TailnetURL = e.serveTailnet(ownDomains[e.options.Dialect], e.options.Dialect)
	}
	if !e.options.SkipCredentials && e.options.Peer == "" {
		if err := e.Client.Create(ctx, Credentials()); err != nil {
			return err
		}
	}

	e.Proxies, err = fakeproxy.Start(e.Config, fakeproxy.Options{
		Namespace:  ProxyNamespace,
		Tailnet:    e.Tailnet,
		RunSidecar: e.Routers.run,
		IPFamilies: e.options.IPFamilies,
		Logger:     e.options.Logger.WithName("fakeproxy"),
	})
	if err != nil || e.options.SkipManager {
		return err
	}
	return e.StartManager()
}

// AddTailnet serves one more tailnet on loopback until Stop. It takes the same Credentials, and proxies can join it.
func (e *Env) AddTailnet(domain string) (tailnet *faketailnet.Tailnet, url string) {
	return e.AddTailnetOf(faketailnet.Hosted, domain)
}

// AddTailnetOf is AddTailnet for any control plane.
func (e *Env) AddTailnetOf(dialect faketailnet.Dialect, domain string) (tailnet *faketailnet.Tailnet, url string) {
	tailnet, url = e.serveTailnet(domain, dialect)
	e.Proxies.AddTailnet(url, tailnet)
	return tailnet, url
}

func (e *Env) serveTailnet(domain string, dialect faketailnet.Dialect) (tailnet *faketailnet.Tailnet, url string) {
	tailnet = faketailnet.New(faketailnet.Options{Domain: domain, Dialect: dialect, Clients: []faketailnet.Client{
		{ID: ClientID, Secret: ClientSecret, Tags: []string{faketailnet.OperatorTag}},
	}})
	adminAPI := httptest.NewServer(e.intercepted(tailnet))
	e.stopTailnets = append(e.stopTailnets, func() {
		tailnet.ClearFaults() // a hanging call would block Close
		adminAPI.Close()
	})
	return tailnet, adminAPI.URL
}

// Credentials returns the Secret that gives the operator access to the tailnet.
func Credentials() *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: OperatorNamespace, Name: CredentialsSecret},
		Data:       map[string][]byte{"client_id": []byte(ClientID), "client_secret": []byte(ClientSecret)},
	}
}

// Kubectl runs kubectl as cluster admin. Relative paths start at the top of the repository.
func (e *Env) Kubectl(stdin string, args ...string) (stdout, stderr string, err error) {
	return e.cluster.Kubectl(stdin, args...)
}

// Stop ends every process and removes every file. The same happens if the calling process is killed.
func (e *Env) Stop() error {
	e.KillManager()
	if e.Proxies != nil {
		e.Proxies.Stop()
	}
	if e.services != nil {
		e.services.Close()
	}
	if e.relay != nil {
		e.relay.CloseClientConnections()
		e.relay.Close()
	}
	for _, stop := range e.stopTailnets {
		stop()
	}
	return e.cluster.Stop()
}
