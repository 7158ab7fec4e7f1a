// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package stored

import (
	"fmt"
	"io"
	"net/http"
	"strings"
)

// objectCounts returns the lines of the metric tailnet_operator_objects that are not zero. The manager counts an object
// only once it has reconciled it, whereas a Ready condition may be the one that the release left.
func objectCounts() ([]string, error) {
	response, err := http.Get("http://" + metricsAddress + "/metrics")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the metrics server answered %s", response.Status)
	}
	page, err := io.ReadAll(response.Body)
	var counts []string
	for line := range strings.SplitSeq(string(page), "\n") {
		if strings.HasPrefix(line, "tailnet_operator_objects{") && !strings.HasSuffix(line, " 0") {
			counts = append(counts, line)
		}
	}
	return counts, err
}
