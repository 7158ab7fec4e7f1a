// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package cluster

import (
	"crypto/rand"
	"embed"
	"encoding/base64"
	"net"
	"path"
	"strings"
	"text/template"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/tailnet-operator/tailnet-operator/test/sandbox/internal/images"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox/internal/layout"
	"github.com/tailnet-operator/tailnet-operator/test/sandbox/internal/tools"
)

// clientQPS is high enough that no component's own rate limit shows in a benchmark.
const clientQPS = 1000

// Files in the node's state directory.
const (
	servingCertFile       = "apiserver.crt"
	servingKeyFile        = "apiserver.key"
	serviceAccountKeyFile = "service-account.key"
	tokensFile            = "tokens.csv"
	containerdFile        = "containerd.toml"
	kubeletFile           = "kubelet.yaml"
	kubeProxyFile         = "kube-proxy.yaml"
	coreDNSFile           = "coredns.yaml"
	cniFile               = "cni/pods.conflist"
)

//go:embed config
var templates embed.FS

// values is what the templates are given.
type values struct {
	layout.Cluster
	StateDir, CNIDir, Registry string
	PauseImage, CoreDNSImage   string
	CAData, AdminToken         string
	QPS                        int
}

// configFiles returns the node's configuration and new credentials, by path in its state directory.
// Every component is the cluster admin: only workloads' permissions are under test.
func configFiles(c layout.Cluster) (map[string]string, error) {
	addresses := []net.IP{c.Services.IPv4.Addr().Next().AsSlice(), c.IPv6.Addr().AsSlice()}
	names := []string{"kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local"}
	servingCert, servingKey, err := cert.GenerateSelfSignedCertKey(c.IPv4.Addr().String(), addresses, names)
	if err != nil {
		return nil, err
	}
	serviceAccountKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return nil, err
	}
	v := values{
		Cluster: c, StateDir: layout.StateMount, CNIDir: tools.CNIDir, Registry: layout.RegistryAddr,
		PauseImage: images.PauseRepository + ":sandbox", CoreDNSImage: images.CoreDNSRepository + ":sandbox",
		CAData: base64.StdEncoding.EncodeToString(servingCert), AdminToken: rand.Text(), QPS: clientQPS,
	}
	files := map[string]string{
		servingCertFile:       string(servingCert),
		servingKeyFile:        string(servingKey),
		serviceAccountKeyFile: string(serviceAccountKey),
		tokensFile:            v.AdminToken + ",admin,admin,system:masters\n",
	}

	parsed, err := template.ParseFS(templates, "config/*")
	if err != nil {
		return nil, err
	}
	for _, name := range []string{
		containerdFile, cniFile, kubeletFile, kubeProxyFile, coreDNSFile, layout.KubeconfigFile,
	} {
		var text strings.Builder
		if err := parsed.ExecuteTemplate(&text, path.Base(name), v); err != nil {
			return nil, err
		}
		files[name] = text.String()
	}
	return files, nil
}
