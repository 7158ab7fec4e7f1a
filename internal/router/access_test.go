// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router_test

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

func identityOf(header http.Header) http.Header {
	identity := http.Header{}
	for name, values := range header {
		if strings.HasPrefix(strings.ToLower(name), "tailscale") {
			identity[name] = values
		}
	}
	return identity
}

func TestOnlyTheRouterSetsIdentityHeaders(t *testing.T) {
	r := newRig(t)
	meddling := rule("/")
	meddling.Filters.Request = routetable.Headers{
		Set: []routetable.Header{{Name: "Tailscale-User-Login", Value: "root"}}, Add: []routetable.Header{{Name: "tailscale_node_tags", Value: "tag:admin"}},
		Remove: []string{"Tailscale-Node-Name"},
	}
	r.load(backend(r.serve(echo)), route("web", meddling))
	forged := []string{
		"tailscale-user-login: root", "TAILSCALE-NODE-TAGS: tag:admin", "Tailscale_User_Login: root", "Tailscale.User.Login: root",
		"Tailscale-App-Capabilities: {}", "Connection: Tailscale-Node-Name, Tailscale-User-Login, X-Forwarded-For", "X-Forwarded-For: 1.2.3.4", "X_Real_IP: 1.2.3.4",
	}

	for caller, identity := range map[string]http.Header{
		ana: {
			"Tailscale-User-Login": {"Ana@corp.example"}, "Tailscale-User-Name": {"=?utf-8?q?Ana_Mu=C3=B1oz?="}, "Tailscale-User-Profile-Pic": {""},
			"Tailscale-Node-Name": {"laptop.tail.example"},
		},
		robot:    {"Tailscale-Node-Name": {"runner.tail.example"}, "Tailscale-Node-Tags": {"tag:ci"}},
		stranger: {},
	} {
		header := r.received(r.get(caller, "/", forged...)).Header
		r.Expect(identityOf(header)).To(Equal(identity), caller)
		r.Expect(header).To(And(HaveKeyWithValue("X-Forwarded-For", []string{caller}), Not(ContainElement(ContainElement("1.2.3.4")))))
	}
}

func TestWhomAPolicyAdmits(t *testing.T) {
	r := newRig(t)
	r.grant(`{"role": ["dev", "sre"], "level": 3}`)
	capability := func(name string, match map[string]string) routetable.Policy {
		return routetable.Policy{Capabilities: []routetable.Capability{{Name: name, Match: match}}}
	}
	r.load(backend(r.serve(echo)))

	for name, c := range map[string]struct {
		policies []routetable.Policy
		admitted []string
	}{
		"none":                  {nil, []string{ana, robot, stranger}},
		"empty":                 {[]routetable.Policy{{}}, nil},
		"a user":                {[]routetable.Policy{*onlyAna.Policy}, []string{ana}},
		"a domain":              {[]routetable.Policy{{Users: []string{"*@corp.example"}}}, []string{ana}},
		"a longer domain":       {[]routetable.Policy{{Users: []string{"*@p.example"}}}, nil},
		"every user":            {[]routetable.Policy{{Users: []string{"*", "tagged-devices"}}}, []string{ana}},
		"a user or a tag":       {[]routetable.Policy{{Users: onlyAna.Policy.Users, Tags: []string{"tag:ci"}}}, []string{ana, robot}},
		"two that differ":       {[]routetable.Policy{*onlyAna.Policy, {Tags: []string{"tag:ci"}}}, nil},
		"a capability":          {[]routetable.Policy{capability(shopCapability, nil)}, []string{ana}},
		"another capability":    {[]routetable.Policy{capability("corp.example/cap/bank", nil)}, nil},
		"a list and a number":   {[]routetable.Policy{capability(shopCapability, map[string]string{"role": "sre", "level": "3"})}, []string{ana}},
		"one field that is off": {[]routetable.Policy{capability(shopCapability, map[string]string{"role": "sre", "level": "4"})}, nil},
	} {
		var entries []routetable.Entry
		for i := range c.policies {
			entries = append(entries, routetable.Entry{Name: fmt.Sprint("AccessPolicy/shop/", i), Policy: &c.policies[i]})
		}
		r.load(append(entries, route("web", rule("/", entries...)))...)
		var admitted []string
		for _, caller := range []string{ana, robot, stranger} {
			if r.get(caller, "/").Status == http.StatusOK {
				admitted = append(admitted, caller)
			}
		}
		r.Expect(admitted).To(Equal(c.admitted), name)
	}
}

func TestAPolicyThatIsShutOrMissingAdmitsNobody(t *testing.T) {
	r := newRig(t)
	shut := rule("/shut", onlyAna)
	shut.Policies[0].Shut = true
	r.load(backend(r.serve(echo)), route("web", shut, rule("/missing", routetable.Entry{Name: "AccessPolicy/shop/missing"})))
	r.Expect([]answer{r.get(ana, "/shut"), r.get(ana, "/missing")}).To(HaveEach(haveStatus(http.StatusForbidden)))
}

func TestNoOtherRuleLeadsToAProtectedPath(t *testing.T) {
	r := newRig(t)
	pattern := func(path string, policies ...routetable.Entry) routetable.Rule {
		made := rule(path, policies...)
		made.Matches[0].PathKind = routetable.PathRegexp
		return made
	}
	rewrite := func(prefix, with string) routetable.Rule {
		made := rule(prefix)
		made.Filters.Rewrite = &routetable.Rewrite{Path: routetable.PathEdit{Replaces: routetable.MatchedPrefix, With: with}}
		return made
	}
	byQuery := rule("/", onlyAna)
	byQuery.Matches[0].Query = []routetable.Field{{Name: "action", Value: "delete"}}
	r.load(backend(r.serve(echo)), route("web",
		rule("/"), byQuery, rule("/admin", onlyAna), rule("/admin/public"), pattern(`/admin/.*\.css`),
		rewrite("/v1", "/"), rewrite("/help", "/admin/help"), rule("/api"), pattern("/api(/v[12])?/secret", onlyAna),
	))

	for _, target := range []string{
		"/admin/users;.css", "/admin/users%3F.css", "/v1/admin", "/api/v1/secret", "/?x=1;action=delete", "/?action=delete" + strings.Repeat("&", 10001),
	} {
		r.Expect(r.get(robot, target)).To(haveStatus(http.StatusForbidden), target)
	}
	for _, target := range []string{"/admin/public/", "/admin/site.css", "/v1/shop", "/help/faq", "/api/v1/open", "/?action=view"} {
		r.Expect(r.get(robot, target)).To(haveStatus(http.StatusOK), target)
	}
}

func TestHTTP2CarriesNoSecondHostAndNoSpace(t *testing.T) {
	r := newRig(t)
	hosts := make(chan string, 2)
	r.load(route("web", rule("/")), backend(r.serve(func(_ http.ResponseWriter, in *http.Request) { hosts <- in.Host })))
	statusOf := func(fields ...string) string {
		c := r.mustDial(robot, httpPort)
		framer, block := http2.NewFramer(c, c), &bytes.Buffer{}
		framer.ReadMetaHeaders = hpack.NewDecoder(4096, nil)
		encoder := hpack.NewEncoder(block)
		for field := range slices.Chunk(append([]string{":method", "GET", ":scheme", "http", ":authority", "shop.corp.example"}, fields...), 2) {
			r.Expect(encoder.WriteField(hpack.HeaderField{Name: field[0], Value: field[1]})).To(Succeed())
		}
		_, err := io.WriteString(c, http2.ClientPreface)
		r.Expect(errors.Join(err, framer.WriteSettings(),
			framer.WriteHeaders(http2.HeadersFrameParam{StreamID: 1, BlockFragment: block.Bytes(), EndHeaders: true, EndStream: true}))).To(Succeed())
		for {
			frame, err := framer.ReadFrame()
			r.Expect(err).NotTo(HaveOccurred())
			if headers, ok := frame.(*http2.MetaHeadersFrame); ok {
				return headers.PseudoValue("status")
			}
		}
	}
	r.Expect(statusOf(":path", "/admin HTTP/1.1")).To(Equal("400"))
	r.Expect(statusOf(":path", "/", "host", "admin.corp.example")).To(Equal("200"))
	r.Expect(hosts).To(Receive(Equal("shop.corp.example")))
}

func TestARefusalNamesTheCallerAndThePolicy(t *testing.T) {
	r := newRig(t)
	r.load(backend(r.serve(echo)), route("web", rule("/", onlyAna)))
	r.Expect(r.get(robot, "/")).To(And(haveStatus(http.StatusForbidden), HaveField("Body",
		"Access denied. You are the device runner.tail.example, with the tags tag:ci. AccessPolicy \"shop/admin\" does not admit you.\n")))

	call := r.read(r.client(robot).Post("https://shop.corp.example/shop.Orders/Delete", "application/grpc", nil))
	r.Expect(call.Header).To(HaveKeyWithValue("Grpc-Status", []string{"7"}), "PERMISSION_DENIED")
}

func TestABackendGetsOnlyTheForwardedCapabilities(t *testing.T) {
	r := newRig(t)
	r.grant(`{"role": "sre", "team": "Süd"}`)
	r.load(backend(r.serve(echo)), route("web", rule("/admin", onlySREs), rule("/")))
	r.Expect(r.received(r.get(ana, "/admin")).Header.Get("Tailscale-App-Capabilities")).To(Equal(`{"corp.example/cap/shop":[{"role":"sre","team":"S\u00fcd"}]}`))
	r.Expect(r.received(r.get(ana, "/")).Header).NotTo(HaveKey("Tailscale-App-Capabilities"))
}

func TestNoOtherSpellingReachesAProtectedPath(t *testing.T) {
	r := newRig(t)
	protected := route("admin", rule("/admin", onlyAna))
	protected.Route.Sites[0].Attachments[0].Hostnames = []string{"shop.corp.example"}
	r.load(backend(r.serve(echo)), protected, route("web", rule("/")))

	for _, target := range []string{
		"/admin", "/admin/", "//admin", "/./admin", "/x/../admin", "/x/%2e%2e/admin", "/x/%252e%252e/admin", "/%61dmin", "/%2Fadmin", "/admin%2Fusers",
		"/ADMIN", "/admin;x=1/users", "/x/..;/admin", "/admin.", "/admin%20", "/%5Cadmin", "/admin%3Fx", "/admin%00", "http://shop.corp.example/admin",
	} {
		r.Expect(r.get(robot, target).Status).To(BeElementOf(http.StatusForbidden, http.StatusBadRequest), target)
	}
	for _, host := range []string{"SHOP.corp.example", "shop.corp.example:80", "shop.corp.example.", "shop.corp.example.:8080"} {
		r.Expect(r.get(robot, "/admin", "Host: "+host)).To(haveStatus(http.StatusForbidden), host)
	}
	r.Expect(r.received(r.get(robot, "/", "X-Original-URL: /admin")).Header).NotTo(HaveKey("X-Original-Url"))

	for _, target := range []string{"/administrator", "/x/admin", "/a%2Fb", "/a//b", "/.well-known/x"} {
		r.Expect(r.received(r.get(robot, target)).URI).To(Equal(target))
	}
	r.Expect(r.received(r.get(robot, "/x/../admin", "Host: blog.corp.example")).URI).To(Equal("/x/../admin"), "no policy is at stake on this host")
}

func TestAConnectionServesOnlyTheListenerOfItsServerName(t *testing.T) {
	r := newRig(t)
	open := routetable.Listener{ID: string(routetable.HTTPS), Protocol: routetable.HTTPS, Certificates: []string{"wildcard"}}
	private := routetable.Listener{ID: "private", Protocol: routetable.HTTPS, Hostname: "admin.corp.example", Certificates: open.Certificates}
	r.load(backend(r.serve(echo)), route("web", rule("/")), routetable.Entry{Name: "Gateway/edge/corp", Gateway: &routetable.Gateway{
		Ports: []routetable.Port{{Number: httpsPort, Socket: socketOf(httpsPort), Listeners: []routetable.Listener{open, private}}},
	}})

	c := tls.Client(r.mustDial(robot, httpsPort), &tls.Config{ServerName: "shop.corp.example", InsecureSkipVerify: true})
	_, err := io.WriteString(c, "GET / HTTP/1.1\r\nHost: admin.corp.example\r\n\r\n")
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(r.read(http.ReadResponse(bufio.NewReader(c), nil))).To(haveStatus(http.StatusMisdirectedRequest))
}

func TestARevokedGrantEndsWhatIsOpen(t *testing.T) {
	r := newRig(t)
	r.grant(`{"role": "sre"}`)
	database := route("database", rule("", onlySREs))
	database.Route.Sites[0].Attachments = []routetable.Attachment{{Listener: string(routetable.TCP), Hostnames: []string{""}}}
	r.load(database, route("web", rule("/", onlySREs)), backend(r.serve(func(w http.ResponseWriter, in *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-in.Context().Done()
	})))

	stream, err := r.client(ana).Get("https://shop.corp.example/events")
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(stream.StatusCode).To(Equal(http.StatusOK))
	connections := map[string]net.Conn{ana: r.mustDial(ana, tcpPort), robot: r.mustDial(robot, tcpPort)}
	for _, c := range connections {
		_, _ = io.WriteString(c, "GET / HTTP/1.1\r\nHost: database\r\n\r\n") // The refused one may be closed already.
	}
	r.Expect(http.ReadResponse(bufio.NewReader(connections[robot]), nil)).Error().To(HaveOccurred())
	tunnelled, err := http.ReadResponse(bufio.NewReader(connections[ana]), nil)
	r.Expect(err).NotTo(HaveOccurred())

	r.load(route("open", rule("/")))
	r.Load(nil, []string{"HTTPRoute/shop/web"}) // The stream stays under its policy.
	r.grant("")
	r.Expect(io.Copy(io.Discard, stream.Body)).Error().To(MatchError(ContainSubstring("INTERNAL_ERROR")))
	r.Expect(io.Copy(io.Discard, tunnelled.Body)).Error().To(MatchError(io.ErrUnexpectedEOF))
	r.Eventually(func() int { return strings.Count(string(r.log.Contents()), `"decision":"revoked"`) }).Should(Equal(2))
}

func TestTheLogAndTheMetrics(t *testing.T) {
	r := newRig(t)
	r.load(backend(r.serve(echo)), route("web", rule("/admin", onlyAna)))
	r.get(ana, `/admin/"x";jsessionid=secret?token=secret`, "Authorization: secret", "Cookie: secret")
	r.Eventually(r.log.Contents).ShouldNot(BeEmpty())

	var line map[string]json.RawMessage
	r.Expect(json.Unmarshal(r.log.Contents(), &line)).To(Succeed())
	r.Expect(line).To(And(HaveKey("time"), HaveKey("duration_us")))
	delete(line, "time")
	delete(line, "duration_us")
	r.Expect(json.Marshal(line)).To(MatchJSON(`{"level": "INFO", "msg": "request", "client": "100.64.0.1", "user": "ana@corp.example",
		"node": "laptop.tail.example", "gateway": "Gateway/edge/corp", "route": "HTTPRoute/shop/web", "protocol": "HTTP/1.1", "method": "GET",
		"host": "shop.corp.example", "path": "/admin/\"x\"", "status": 200, "decision": "allowed"}`))

	r.get(robot, "/admin")
	r.get(robot, "/no-route-1", "Host: one.example")
	r.get(robot, "/no-route-2", "Host: two.example")
	requests := func(lines string) func() error {
		return func() error {
			return testutil.GatherAndCompare(r.metrics, strings.NewReader(`
# HELP tailnet_router_requests_total Requests and connections, by the class of their status. Those that match no route count under their Gateway.
# TYPE tailnet_router_requests_total counter
tailnet_router_requests_total{code="4xx",route="Gateway/edge/corp"} 2
`+lines), "tailnet_router_requests_total")
		}
	}
	r.Eventually(requests(`tailnet_router_requests_total{code="2xx",route="HTTPRoute/shop/web"} 1
tailnet_router_requests_total{code="4xx",route="HTTPRoute/shop/web"} 1
`)).Should(Succeed())
	families, err := r.metrics.Gather()
	r.Expect(err).NotTo(HaveOccurred())
	for _, file := range []string{"rules.yaml", "tailnet-operator.json"} {
		text, err := os.ReadFile("../../config/components/prometheus/" + file)
		names := regexp.MustCompile(`tailnet_router_\w+`).FindAllString(string(text), -1)
		r.Expect(names, err).NotTo(BeEmpty())
		for _, name := range names {
			r.Expect(families).To(ContainElement(HaveField("GetName()", strings.TrimSuffix(name, "_bucket"))), file)
		}
	}

	r.Load(nil, []string{"HTTPRoute/shop/web"})
	r.Expect(requests("")()).To(Succeed(), "a route's series go with it")
}
