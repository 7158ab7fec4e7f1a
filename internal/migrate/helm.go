// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package migrate

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/internal/kube"
)

// release is the Helm release that installed the old operator. Its records hold the credentials, and uninstalling it
// would delete the CRDs with all their objects.
type release struct {
	types.NamespacedName
	records []client.Object
	// alone is set if the release is of the old operator's own chart, and not of a chart that includes it.
	alone bool
}

// helmRelease returns the old operator's release. It has no records if Helm did not install that.
func (s *survey) helmRelease(ctx context.Context) (r release, err error) {
	r.Namespace, r.Name = s.theirs.Annotations["meta.helm.sh/release-namespace"], s.theirs.Annotations["meta.helm.sh/release-name"]
	if r.Namespace == "" || r.Name == "" {
		return r, nil
	}
	r.records, err = kube.Items(ctx, s.client, &corev1.SecretList{}, client.InNamespace(r.Namespace), client.MatchingLabels{"owner": "helm", "name": r.Name})
	r.alone = !slices.ContainsFunc(only[*corev1.Secret](r.records), func(record *corev1.Secret) bool { return chartOf(record) != "tailscale-operator" })
	return r, err
}

// chartOf returns "" for a record that cannot be read.
func chartOf(record *corev1.Secret) string {
	var content struct {
		Chart struct{ Metadata struct{ Name string } }
	}
	if text, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(record.Data["release"]))); err == nil {
		_ = json.NewDecoder(text).Decode(&content)
	}
	return content.Chart.Metadata.Name
}
