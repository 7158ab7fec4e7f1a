// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package echo is the workload in the sandbox's echo image and on its laptop. Every answer
// says who gave it, so a test can tell where its traffic went.
package echo

import (
	"bufio"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"time"

	"k8s.io/client-go/util/cert"
)

// The ports that a Server listens on, in both address families.
const (
	HTTPPort  = 8080
	HTTPSPort = 8443
	// RawPort is both TCP and UDP.
	RawPort = 9000
)

const maxDatagram = 64 << 10

// Reply is the JSON body of every HTTP answer.
type Reply struct {
	// Pod is the name of the Pod that answered, or "laptop".
	Pod        string      `json:"pod"`
	Method     string      `json:"method"`
	Host       string      `json:"host"`
	Path       string      `json:"path"`
	Query      string      `json:"query,omitempty"`
	Headers    http.Header `json:"headers"`
	RemoteAddr string      `json:"remoteAddr"`
	TLS        bool        `json:"tls"`
}

// Server answers in the name of a Pod.
type Server struct{ Pod string }

// ListenAndServe serves every port until one fails. Its HTTPS certificate is self-signed.
func (s Server) ListenAndServe() error {
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey(s.Pod, nil, nil)
	if err != nil {
		return err
	}
	certificate, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return err
	}
	stream, err := net.Listen("tcp", address(RawPort))
	if err != nil {
		return err
	}
	datagrams, err := net.ListenPacket("udp", address(RawPort))
	if err != nil {
		return err
	}
	plain := &http.Server{Addr: address(HTTPPort), Handler: s, ReadHeaderTimeout: time.Minute}
	secure := &http.Server{
		Addr: address(HTTPSPort), Handler: s, ReadHeaderTimeout: time.Minute,
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{certificate}},
	}

	failed := make(chan error, 4)
	go func() { failed <- s.ServeTCP(stream) }()
	go func() { failed <- s.ServeUDP(datagrams) }()
	go func() { failed <- secure.ListenAndServeTLS("", "") }()
	go func() { failed <- plain.ListenAndServe() }()
	return <-failed
}

func address(port int) string { return fmt.Sprintf(":%d", port) }

// ServeHTTP answers any request with a Reply, unless it is for BulkPath.
func (s Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == BulkPath {
		serveBulk(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(Reply{
		Pod: s.Pod, Method: r.Method, Host: r.Host, Path: r.URL.EscapedPath(), Query: r.URL.RawQuery,
		Headers: r.Header, RemoteAddr: r.RemoteAddr, TLS: r.TLS != nil,
	})
}

// ServeTCP answers each line with the Pod's name, a space and the line.
func (s Server) ServeTCP(listener net.Listener) error {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		go s.echoLines(conn)
	}
}

func (s Server) echoLines(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	lines := bufio.NewReader(conn)
	for {
		// A last line with no newline comes with the error, and is answered too.
		line, _ := lines.ReadBytes('\n')
		if len(line) == 0 {
			return
		}
		if _, err := conn.Write(s.signed(line)); err != nil {
			return
		}
	}
}

// ServeUDP answers each datagram with the Pod's name, a space and the datagram.
func (s Server) ServeUDP(conn net.PacketConn) error {
	buffer := make([]byte, maxDatagram)
	for {
		n, from, err := conn.ReadFrom(buffer)
		if err != nil {
			return err
		}
		_, _ = conn.WriteTo(s.signed(buffer[:n]), from) // The sender notices a lost answer.
	}
}

func (s Server) signed(payload []byte) []byte { return append([]byte(s.Pod+" "), payload...) }
