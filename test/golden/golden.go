// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package golden compares values with YAML files under testdata. To rewrite a package's files, run its tests with
// -update, and review the diff.
package golden

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

var update = flag.Bool("update", false, "Rewrite the golden files.")

// Check fails the test unless testdata/<name>.yaml holds documents.
func Check[T any](t testing.TB, name string, documents ...T) {
	t.Helper()
	encoded := make([][]byte, len(documents))
	for i, document := range documents {
		var err error
		if encoded[i], err = yaml.Marshal(document); err != nil {
			t.Fatal(err)
		}
	}
	got, path := bytes.Join(encoded, []byte("---\n")), filepath.Join("testdata", name+".yaml")
	if *update {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, got, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("%v; run the test with -update to create it", err)
	}
	if diff := cmp.Diff(string(want), string(got)); diff != "" {
		t.Errorf("%s differs (-file +got); if that is meant, run the test with -update:\n%s", path, diff)
	}
}
