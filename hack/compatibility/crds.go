// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"
)

// crds are keyed by name.
type crds map[string]apiextensionsv1.CustomResourceDefinitionSpec

// loadCRDs reads the files that `make manifests` writes.
func loadCRDs(tree string) (crds, error) {
	loaded := crds{}
	for _, directory := range []string{"config/crd/bases", "config/components/upstream-api/crd"} {
		files, err := os.ReadDir(filepath.Join(tree, directory))
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			path := filepath.Join(tree, directory, file.Name())
			text, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			var crd apiextensionsv1.CustomResourceDefinition
			if err := yaml.UnmarshalStrict(text, &crd); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			loaded[crd.Name] = crd.Spec
		}
	}
	return loaded, nil
}

func compareCRDs(was, now crds) []change {
	var changes []change
	for name, old := range was {
		if current, kept := now[name]; kept {
			changes = append(changes, compareCRD("CRD "+name, old, current)...)
		} else {
			changes = append(changes, changef("CRD "+name, "removed"))
		}
	}
	return changes
}

func compareCRD(where string, was, now apiextensionsv1.CustomResourceDefinitionSpec) []change {
	changes := slices.Concat(
		differs(where, "scope", was.Scope, now.Scope),
		differs(where, "kind", was.Names.Kind, now.Names.Kind),
		differs(where, "list kind", was.Names.ListKind, now.Names.ListKind),
		differs(where, "singular name", was.Names.Singular, now.Names.Singular),
		each(where, "short name %s removed", missing(was.Names.ShortNames, now.Names.ShortNames)),
		each(where, "category %s removed", missing(was.Names.Categories, now.Names.Categories)),
	)
	for _, old := range was.Versions {
		i := slices.IndexFunc(now.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == old.Name })
		if i < 0 {
			changes = append(changes, changef(where+" "+old.Name, "removed"))
		} else {
			changes = append(changes, compareVersion(where+" "+old.Name, old, now.Versions[i])...)
		}
	}
	return changes
}

func compareVersion(where string, was, now apiextensionsv1.CustomResourceDefinitionVersion) []change {
	changes := each(where, "selectable field %s removed", missing(was.SelectableFields, now.SelectableFields))
	if was.Served && !now.Served {
		changes = append(changes, changef(where, "no longer served"))
	}
	var none apiextensionsv1.CustomResourceSubresources
	old, current := ptr.Deref(was.Subresources, none), ptr.Deref(now.Subresources, none)
	// Adding this one is a change too: the API server then ignores the status in an ordinary update.
	changes = append(changes, differs(where, "status subresource", old.Status, current.Status)...)
	if old.Scale != nil {
		changes = append(changes, differs(where, "scale subresource", old.Scale, current.Scale)...)
	}
	return append(changes, compareSchema(field{version: where}, schemaOf(was), schemaOf(now))...)
}

func schemaOf(version apiextensionsv1.CustomResourceDefinitionVersion) *schema {
	if version.Schema == nil {
		return nil
	}
	return version.Schema.OpenAPIV3Schema
}
