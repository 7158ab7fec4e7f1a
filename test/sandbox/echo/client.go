// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package echo

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

// Probe sends one line to a Server's RawPort, over TCP or UDP, and returns the name of the Pod that echoed it.
func Probe(conn net.Conn, payload string, timeout time.Duration) (pod string, err error) {
	if err := conn.SetDeadline(time.Now().Add(timeout)); err != nil {
		return "", err
	}
	if _, err := io.WriteString(conn, payload+"\n"); err != nil {
		return "", err
	}
	line, err := bufio.NewReaderSize(conn, maxDatagram).ReadString('\n')
	if err != nil {
		return "", err
	}
	pod, echoed, _ := strings.Cut(line, " ")
	if echoed != payload+"\n" {
		return "", fmt.Errorf("sent %q, and got back %q", payload, line)
	}
	return pod, nil
}

// Get returns the body at a URL. Any status but 200 is an error.
func Get(ctx context.Context, client *http.Client, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s: %s", url, response.Status, body)
	}
	return body, err
}
