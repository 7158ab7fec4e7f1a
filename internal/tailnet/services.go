// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package tailnet

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"tailscale.com/client/tailscale/v2"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/timing"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// Service is a Tailscale Service as the admin API reports it.
type Service struct {
	api    tailscale.Service
	owners []ownerRef
}

// Addresses returns the Service's addresses, IPv4 first.
func (s Service) Addresses() []netip.Addr {
	var addresses []netip.Addr
	for _, text := range s.api.Addrs {
		if address, err := netip.ParseAddr(text); err == nil {
			addresses = append(addresses, address)
		}
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	return addresses
}

// withAddress returns the Service with another IPv4 address. The admin API wants that first, and the IPv6 address unchanged.
func (s Service) withAddress(ipv4 netip.Addr) Service {
	others := slices.DeleteFunc(s.Addresses(), netip.Addr.Is4)
	s.api.Addrs = []string{ipv4.String()}
	for _, address := range others {
		s.api.Addrs = append(s.api.Addrs, address.String())
	}
	return s
}

// Tags returns the Service's tags.
func (s Service) Tags() []string { return s.api.Tags }

// Services lists the tailnet's Tailscale Services.
func (c *Client) Services(ctx context.Context) (map[proxyconfig.ServiceName]Service, error) {
	listed, err := c.api.Services().List(ctx)
	if hasStatus(err, http.StatusNotFound, http.StatusNotImplemented) {
		return nil, verdict.Stall(meta.ReasonServicesUnsupported,
			"the control plane does not support Tailscale Services, which ingress on a ProxyGroup needs; use a single proxy, and for an Ingress "+
				"on a control plane that issues no certificates, such as Headscale, add the annotation `%s: \"true\"`", intent.KeyHTTPEndpoint).Retry(time.Minute)
	} else if err != nil {
		return nil, c.explain(err, scopeServices, "list Tailscale Services")
	}
	services := make(map[proxyconfig.ServiceName]Service, len(listed))
	for _, service := range listed {
		services[proxyconfig.ServiceName(service.Name)] = newService(service)
	}
	return services, nil
}

// HasService looks up a Tailscale Service by its name, and reports whether it exists.
func (c *Client) HasService(ctx context.Context, name proxyconfig.ServiceName) (bool, error) {
	_, err := c.api.Services().Get(ctx, string(name))
	return err == nil, c.explain(ignoreNotFound(err), scopeServices, "look up Tailscale Service "+string(name))
}

// ConfirmGone looks up a Tailscale Service that was missing from a list. It returns nil only
// if the Tailscale Service really does not exist.
func (c *Client) ConfirmGone(ctx context.Context, name proxyconfig.ServiceName) error {
	if exists, err := c.HasService(ctx, name); !exists {
		return err
	}
	return verdict.Fail(meta.ReasonTailnetUnavailable, "the admin API lists no Tailscale Services, although %s exists", name)
}

// WriteService creates or updates a Tailscale Service, or deletes it if it has no owners left. The admin API has no
// optimistic locking, so s should come from a fresh list.
func (c *Client) WriteService(ctx context.Context, s Service) error {
	name := s.api.Name
	if s.Owners() == 0 {
		return c.explain(c.ignoreGone(ctx, c.api.Services().Delete(ctx, name), scopeServices), scopeServices, "delete Tailscale Service "+name)
	}
	_, err := c.PutService(ctx, s)
	return err
}

// PutService creates or updates a Tailscale Service. It returns s with the addresses that the answer has, if any.
func (c *Client) PutService(ctx context.Context, s Service) (Service, error) {
	name := s.api.Name
	request, _ := json.Marshal(s.api) // It has only strings.
	answer, err := c.callServices(ctx, http.MethodPut, request, "vip-services", name)
	var stored tailscale.Service
	if json.Unmarshal(answer, &stored) == nil && len(stored.Addrs) > 0 {
		s.api.Addrs = stored.Addrs
	}
	if conflict, ok := errors.AsType[*statusError](err); ok && conflict.code == http.StatusConflict && !conflict.isPlanLimit() {
		return s, verdict.Stall(meta.ReasonHostnameTaken, "a device on the tailnet has the hostname %q, or had it until a moment ago: %v; "+
			"remove it, or choose another hostname", proxyconfig.ServiceName(name).Hostname(), conflict).Retry(timing.Scaled(5 * time.Second))
	}
	return s, c.explain(err, scopeServices, "write Tailscale Service "+name)
}

// callServices makes a call that the client library lacks, or whose answer it drops. The transport turns a failed status
// into an error.
func (c *Client) callServices(ctx context.Context, method string, body []byte, path ...string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.api.BaseURL.JoinPath("api/v2/tailnet/-").JoinPath(path...).String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", c.api.UserAgent)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.api.HTTP.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}
