// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package testenv

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

func (e *Env) intercepted(next http.Handler) http.Handler {
	if e.options.Intercept == nil {
		return next
	}
	return e.options.Intercept(next)
}

// serverForManager returns the API server or, if requests are to be intercepted, a relay to it. The relay has no
// credentials of its own, so the manager keeps to its RBAC.
func (e *Env) serverForManager() (*clientcmdapi.Cluster, error) {
	if e.options.Intercept == nil {
		return &clientcmdapi.Cluster{Server: e.Config.Host, CertificateAuthorityData: e.Config.CAData}, nil
	}
	target, err := url.Parse(e.Config.Host)
	if err != nil {
		return nil, err
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	if proxy.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(e.Config)); err != nil {
		return nil, err
	}
	// A killed manager breaks every watch that it had.
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	e.relay = httptest.NewUnstartedServer(e.intercepted(proxy))
	e.relay.EnableHTTP2, e.relay.Config.ErrorLog = true, proxy.ErrorLog
	e.relay.StartTLS()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: e.relay.Certificate().Raw})
	return &clientcmdapi.Cluster{Server: e.relay.URL, CertificateAuthorityData: authority}, nil
}
