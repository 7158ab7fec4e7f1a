// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/net/http2"

	"github.com/tailnet-operator/tailnet-operator/internal/router"
	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

func TestPathsAndQueriesPassUnchanged(t *testing.T) {
	r := newRig(t)
	r.load(backend(r.serve(echo)), route("web", rule("/")))
	for _, target := range []string{"/a/../b", "//a///b", "/a%2fb%2F%41", "/a;b=c", "/ü|{x}", "/?", "/?a=1;b=%zz&&c=+", "/a?b?c"} {
		r.Expect(r.received(r.get(ana, target))).To(And(HaveField("URI", target), HaveField("Host", "shop.corp.example")))
	}
}

// Each side waits for the other's last line before it sends the next, so any buffering would stall them.
func TestBodiesStreamBothWaysWithTrailers(t *testing.T) {
	r := newRig(t)
	grpc := rule("/grpc")
	grpc.Targets[0].Dialect = routetable.H2C
	r.load(route("web", rule("/"), grpc), backend(r.serve(func(w http.ResponseWriter, in *http.Request) {
		control := http.NewResponseController(w)
		_, _ = control.EnableFullDuplex(), control.Flush()
		for lines := bufio.NewScanner(in.Body); lines.Scan(); _ = control.Flush() {
			fmt.Fprintln(w, in.Proto, lines.Text())
		}
		w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
	})))

	for url, protocol := range map[string]string{
		"http://shop.corp.example/": "HTTP/1.1", "https://shop.corp.example/": "HTTP/1.1", "https://shop.corp.example/grpc": "HTTP/2.0",
	} {
		body, upload := io.Pipe()
		go fmt.Fprintln(upload, "first")
		response, err := r.client(ana).Post(url, "application/grpc", body)
		r.Expect(err).NotTo(HaveOccurred(), url)
		lines := bufio.NewReader(response.Body)
		r.Expect(lines.ReadString('\n')).To(Equal(protocol + " first\n"))
		fmt.Fprintln(upload, "second")
		r.Expect(lines.ReadString('\n')).To(Equal(protocol + " second\n"))
		r.Expect(upload.Close()).To(Succeed())
		r.Expect(io.ReadAll(lines)).To(BeEmpty())
		r.Expect(response.Trailer.Get("Grpc-Status")).To(Equal("0"), url)
	}
}

// upgrade returns a connection that the backend has taken over, and that echoes.
func (r *rig) upgrade() (net.Conn, *bufio.Reader) {
	r.load(route("web", rule("/")), backend(r.serve(func(w http.ResponseWriter, _ *http.Request) {
		c, buffered, _ := http.NewResponseController(w).Hijack()
		defer c.Close()
		_, _ = io.WriteString(c, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
		_, _ = io.Copy(c, buffered)
	})))
	c := r.mustDial(ana, httpPort)
	fmt.Fprint(c, "GET / HTTP/1.1\r\nHost: shop.corp.example\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
	lines := bufio.NewReader(c)
	r.Expect(http.ReadResponse(lines, nil)).To(HaveField("StatusCode", http.StatusSwitchingProtocols))
	return c, lines
}

func TestChangesCutNothing(t *testing.T) {
	r := newRig(t)
	socket, lines := r.upgrade()
	endpoint := r.serve(echo)
	r.load(backend(endpoint))

	var clients sync.WaitGroup
	var failures atomic.Int32
	for _, url := range []string{"http://shop.corp.example/", "https://shop.corp.example/"} {
		clients.Go(func() {
			client := r.client(ana)
			for range 200 {
				response, err := client.Get(url)
				if err != nil || response.StatusCode != http.StatusOK {
					failures.Add(1)
					return
				}
				_, _ = io.Copy(io.Discard, response.Body)
			}
		})
	}
	done := make(chan struct{})
	go func() { clients.Wait(); close(done) }()
	r.Eventually(func() <-chan struct{} {
		r.load(route("web", rule("/")), route("other", rule("/other")), backend(endpoint))
		r.Load(nil, []string{"HTTPRoute/shop/other"})
		return done
	}).ProbeEvery(1).Should(BeClosed())
	r.Expect(failures.Load()).To(BeZero())

	r.Load(nil, []string{"HTTPRoute/shop/web", "web"})
	fmt.Fprintln(socket, "still here")
	r.Expect(lines.ReadString('\n')).To(Equal("still here\n"))
}

func TestCertificatesAreChosenByNameAndRenewedInPlace(t *testing.T) {
	r := newRig(t)
	own := route("blog", rule("/"))
	own.Route.Sites[0].Certificate, own.Route.Sites[0].Attachments[1].Hostnames = "blog", []string{"blog.example"}
	r.load(own, certificate("blog", "blog.example"))
	namesFor := func(serverName string) []string {
		c := tls.Client(r.mustDial(ana, httpsPort), &tls.Config{ServerName: serverName, InsecureSkipVerify: true})
		r.Expect(c.Handshake()).To(Succeed())
		return c.ConnectionState().PeerCertificates[0].DNSNames
	}
	r.Expect(namesFor("blog.example")).To(ConsistOf("blog.example"))
	r.Expect(namesFor("shop.corp.example")).To(ConsistOf("*.corp.example"))

	r.load(certificate("wildcard", "*.corp.example", "corp.example"))
	r.Expect(namesFor("shop.corp.example")).To(ConsistOf("*.corp.example", "corp.example"))
}

func TestRequestsSpreadOverEndpointsAndAvoidOneThatIsGone(t *testing.T) {
	r := newRig(t)
	named := func(name string) string {
		return r.serve(func(w http.ResponseWriter, in *http.Request) {
			body, _ := io.ReadAll(in.Body)
			fmt.Fprint(w, name, string(body))
		})
	}
	const gone = "127.0.0.1:1"
	grpc := rule("/")
	grpc.Targets[0].Dialect = routetable.H2C
	r.load(route("web", grpc), backend(named("a"), gone, named("b")))

	client, answers := r.client(ana), map[string]int{}
	for range 12 {
		answers[r.read(client.Post("https://shop.corp.example/", "text/plain", strings.NewReader("!"))).Body]++
	}
	r.Expect(answers).To(And(HaveLen(2), HaveKey("a!"), HaveKey("b!")))

	r.load(routetable.Entry{Name: "web", Backend: &routetable.Backend{Endpoints: []string{gone}, Fallback: named("clusterIP")}})
	r.Expect(r.get(ana, "/").Body).To(Equal("clusterIP"))
	r.load(backend(gone))
	r.Expect(r.get(ana, "/")).To(haveStatus(http.StatusBadGateway))
	r.load(backend())
	r.Expect(r.get(ana, "/")).To(haveStatus(http.StatusServiceUnavailable))
}

func TestABackendOnLoopbackIsNeverDialled(t *testing.T) {
	r := newRig(t, func(options *router.Options) { options.Dial = nil })
	endpoint := r.serve(echo)
	_, port, _ := net.SplitHostPort(endpoint)
	for _, address := range []string{endpoint, "localhost:" + port, "[::ffff:127.0.0.1]:" + port, "0.0.0.0:" + port} {
		r.load(route("web", rule("/")), backend(address))
		r.Expect(r.get(ana, "/")).To(haveStatus(http.StatusBadGateway), address)
	}
	r.Eventually(r.log.Contents).Should(ContainSubstring("loopback or link-local"))
}

func TestLimits(t *testing.T) {
	r := newRig(t)
	small := rule("/")
	small.MaxBody = 10
	r.load(route("web", small), backend(r.serve(echo)))

	r.Expect(r.get(ana, "/", "Cookie: "+strings.Repeat("x", 60<<10))).To(haveStatus(http.StatusOK))
	large := r.mustDial(ana, httpPort)
	fmt.Fprintf(large, "GET / HTTP/1.1\r\nHost: shop.corp.example\r\nCookie: %s\r\n\r\n", strings.Repeat("x", 70<<10))
	r.Expect(http.ReadResponse(bufio.NewReader(large), nil)).To(HaveField("StatusCode", http.StatusRequestHeaderFieldsTooLarge))
	for _, body := range []io.Reader{strings.NewReader("eleven bytes"), io.MultiReader(strings.NewReader("of unknown length"))} {
		r.Expect(r.read(r.client(ana).Post("https://shop.corp.example/", "text/plain", body))).To(haveStatus(http.StatusRequestEntityTooLarge))
	}

	silent := r.mustDial(ana, httpPort)
	fmt.Fprint(silent, "GET / HTTP/1.1\r\n")
	r.Expect(io.ReadAll(silent)).To(BeEmpty(), "the router closes it before the rig's deadline")

	direct, err := net.Dial("tcp", r.sockets[httpPort])
	r.Expect(err).NotTo(HaveOccurred())
	defer direct.Close()
	fmt.Fprint(direct, "GET / HTTP/1.1\r\nHost: shop.corp.example\r\n\r\n")
	r.Expect(http.ReadResponse(bufio.NewReader(direct), nil)).Error().To(HaveOccurred(), "it has no PROXY header")
}

func TestABodyThatIsNotReadEndsItsConnection(t *testing.T) {
	r := newRig(t)
	r.load(route("web", rule("/"), rule("/admin", onlyAna)), backend(r.serve(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Connection", "close")
		w.WriteHeader(http.StatusUnauthorized)
	})))
	for path, status := range map[string]int{"/": http.StatusUnauthorized, "/admin": http.StatusForbidden} {
		c := r.mustDial(robot, httpPort)
		fmt.Fprintf(c, "PUT %s HTTP/1.1\r\nHost: shop.corp.example\r\nTransfer-Encoding: chunked\r\n\r\nffff\r\nthe start", path)
		answers := bufio.NewReader(c)
		response, err := http.ReadResponse(answers, nil)
		r.Expect(response, err).To(And(HaveField("StatusCode", status), HaveField("Close", true)))
		r.Expect(io.ReadAll(answers)).NotTo(ContainSubstring("HTTP/1.1"))
	}
}

func TestAnUploadThatBreaksOffGetsNoAnswer(t *testing.T) {
	r := newRig(t)
	r.load(route("web", rule("/")), backend(r.serve(echo)))
	c := r.mustDial(ana, httpPort)
	fmt.Fprint(c, "PUT / HTTP/1.1\r\nHost: shop.corp.example\r\nContent-Length: 100\r\n\r\nthe start")
	r.Expect(c.(*net.TCPConn).CloseWrite()).To(Succeed())
	r.Expect(io.ReadAll(c)).NotTo(ContainSubstring("200 OK"))
}

func TestACallThatAnEndpointRefusesUnseenGoesToAnother(t *testing.T) {
	r := newRig(t)
	stopping, err := net.Listen("tcp", "127.0.0.1:0")
	r.Expect(err).NotTo(HaveOccurred())
	go func() {
		c, err := stopping.Accept()
		if err = errors.Join(err, stopping.Close()); err != nil {
			return
		}
		defer c.Close()
		framer := http2.NewFramer(c, c)
		_, _ = io.CopyN(io.Discard, c, int64(len(http2.ClientPreface)))
		_ = framer.WriteSettings()
		for frame, err := framer.ReadFrame(); err == nil; frame, err = framer.ReadFrame() {
			if data, ok := frame.(*http2.DataFrame); ok && data.StreamEnded() {
				_ = framer.WriteGoAway(0, http2.ErrCodeNo, nil)
			}
		}
	}()
	grpc := rule("/")
	grpc.Targets[0].Dialect = routetable.H2C
	r.load(route("web", grpc), backend(stopping.Addr().String(), r.serve(echo)))
	for range 2 {
		r.Expect(r.received(r.read(r.client(ana).Post("https://shop.corp.example/", "text/plain", strings.NewReader("call"))))).To(HaveField("Body", "call"))
	}
}

func TestAnEntryThatCannotBeLoadedIsReportedUntilItIsReplaced(t *testing.T) {
	r := newRig(t)
	r.Expect(r.Load([]routetable.Entry{{Name: "Novelty/shop/web"}}, nil)).To(ConsistOf("Novelty/shop/web"))
	r.Expect(r.Load(nil, nil)).To(ConsistOf("Novelty/shop/web"))
	r.Expect(r.Load(nil, []string{"Novelty/shop/web"})).To(BeEmpty())
}

func TestADrainLetsRequestsFinish(t *testing.T) {
	r := newRig(t)
	arrived, proceed := make(chan struct{}), make(chan struct{})
	r.load(route("web", rule("/")), backend(r.serve(func(_ http.ResponseWriter, in *http.Request) {
		if in.URL.Path == "/slow" {
			close(arrived)
			<-proceed
		}
	})))
	idle, busy := r.mustDial(ana, httpPort), r.mustDial(ana, httpPort)
	fmt.Fprint(idle, "GET / HTTP/1.1\r\nHost: shop.corp.example\r\n\r\n")
	r.Expect(http.ReadResponse(bufio.NewReader(idle), nil)).To(HaveField("Close", false))
	fmt.Fprint(busy, "GET /slow HTTP/1.1\r\nHost: shop.corp.example\r\n\r\n")
	r.Eventually(arrived).Should(BeClosed())

	drained := make(chan struct{})
	go func() { r.Drain(context.Background()); close(drained) }()
	r.Expect(io.ReadAll(idle)).To(BeEmpty())
	r.Expect(r.get(ana, "/")).To(haveStatus(http.StatusOK), "a new connection is still served")
	r.Expect(drained).NotTo(BeClosed())

	close(proceed)
	r.Expect(http.ReadResponse(bufio.NewReader(busy), nil)).To(And(HaveField("StatusCode", http.StatusOK), HaveField("Close", true)))
	r.Eventually(drained).Should(BeClosed())
}

func TestARewriteExpandsTheGroupsOfAPattern(t *testing.T) {
	r := newRig(t)
	api := rule("")
	api.Matches[0] = routetable.Match{Path: "(?:/api(/|$)(.*))(?s:.*)", PathKind: routetable.PathRegexp}
	api.Filters.Rewrite = &routetable.Rewrite{Path: routetable.PathEdit{Replaces: routetable.Expansion, With: "/${2}"}}
	r.load(route("web", api), backend(r.serve(echo)))
	for target, rewritten := range map[string]string{"/api": "/", "/api/a%2Fb/c%20d?x=1": "/a%2Fb/c%20d?x=1", "/api/%3F%0D": "/%3F%0D"} {
		r.Expect(r.received(r.get(ana, target)).URI).To(Equal(rewritten))
	}
	r.Expect(r.get(ana, "/apiary")).To(haveStatus(http.StatusNotFound))
}
