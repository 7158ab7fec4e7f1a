// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Command apidocs writes the API reference from the CRDs.
//
//	apidocs OUTPUT CRD...
package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

const preamble = `# API reference

Generated from the CRDs by ` + "`make manifests`" + `: edit the Go types in ` + "`api/`" + `. All but TailscaleService are also served as
[` + "`tailscale.com/v1alpha1`" + `](upstream.md#the-tailscalecom-group). A field in bold is required within its parent.

`

// standard are the fields whose types are Kubernetes's own, and are documented there.
var standard = map[string]string{
	"affinity": "Affinity", "conditions": "[]Condition", "dnsConfig": "PodDNSConfig", "imagePullSecrets": "[]LocalObjectReference",
	"resources": "ResourceRequirements", "securityContext": "SecurityContext", "tolerations": "[]Toleration",
	"topologySpreadConstraints": "[]TopologySpreadConstraint",
}

func main() {
	if len(os.Args) < 3 {
		fmt.Fprintln(os.Stderr, "usage: apidocs OUTPUT CRD...")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "apidocs:", err)
		os.Exit(1)
	}
}

func run(output string, files []string) error {
	var contents []string
	var kinds strings.Builder
	for _, file := range files {
		var crd apiextensionsv1.CustomResourceDefinition
		text, err := os.ReadFile(file)
		if err == nil {
			err = yaml.Unmarshal(text, &crd)
		}
		if err != nil {
			return fmt.Errorf("read %s: %w", file, err)
		}
		contents = append(contents, fmt.Sprintf("[%s](#%s)", crd.Spec.Names.Kind, strings.ToLower(crd.Spec.Names.Kind)))
		writeKind(&kinds, crd.Spec)
	}
	return os.WriteFile(output, []byte(preamble+strings.Join(contents, " · ")+"\n"+kinds.String()), 0o644)
}

func writeKind(out io.Writer, crd apiextensionsv1.CustomResourceDefinitionSpec) {
	version := crd.Versions[0]
	root := version.Schema.OpenAPIV3Schema
	fmt.Fprintf(out, "\n## %s\n\n%s\n\n`%s/%s`, scope %s", crd.Names.Kind, oneLine(root.Description), crd.Group, version.Name, crd.Scope)
	for _, short := range crd.Names.ShortNames {
		fmt.Fprintf(out, ", short name `%s`", short)
	}
	fmt.Fprintln(out, ".")
	for _, part := range []string{"spec", "status"} {
		fmt.Fprintf(out, "\n| Under `%s` | Type | Description |\n|---|---|---|\n", part)
		writeFields(out, "", root.Properties[part])
	}
}

func writeFields(out io.Writer, prefix string, parent apiextensionsv1.JSONSchemaProps) {
	for _, name := range slices.Sorted(maps.Keys(parent.Properties)) {
		field, path := parent.Properties[name], "`"+prefix+name+"`"
		if slices.Contains(parent.Required, name) {
			path = "**" + path + "**"
		}
		fmt.Fprintf(out, "| %s | %s | %s |\n", path, cmp.Or(standard[name], typeOf(field)), oneLine(field.Description))
		switch {
		case standard[name] != "":
		case field.Items != nil:
			writeFields(out, prefix+name+"[].", *field.Items.Schema)
		default:
			writeFields(out, prefix+name+".", field)
		}
	}
}

func typeOf(field apiextensionsv1.JSONSchemaProps) string {
	switch {
	case len(field.Enum) > 0:
		var values []string
		for _, value := range field.Enum {
			values = append(values, "`"+strings.Trim(string(value.Raw), `"`)+"`")
		}
		return strings.Join(values, ", ")
	case field.XIntOrString:
		return "integer or string"
	case field.Items != nil:
		return "[]" + typeOf(*field.Items.Schema)
	case field.AdditionalProperties != nil:
		return "map of " + typeOf(*field.AdditionalProperties.Schema)
	}
	return field.Type
}

func oneLine(text string) string {
	return strings.NewReplacer("|", `\|`, "<", `\<`).Replace(strings.Join(strings.Fields(text), " "))
}
