// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/api"
	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/gateway"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/kinds"
	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
	"github.com/tailnet-operator/tailnet-operator/test/specs"
)

var decoder = serializer.NewCodecFactory(api.NewScheme(), serializer.EnableStrict).UniversalDeserializer()

// objectsIn reads testdata/<name>.yaml. An object is a second older than the next, and a TLS Secret with no data gets a certificate.
func objectsIn(t testing.TB, name string) []client.Object {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name+".yaml"))
	if err != nil {
		t.Fatal(err)
	}
	var objects []client.Object
	for document := range bytes.SplitSeq(text, []byte("\n---\n")) {
		decoded, _, err := decoder.Decode(document, nil, nil)
		if err != nil {
			t.Fatalf("%s: %v in\n%s", name, err, document)
		}
		obj := decoded.(client.Object)
		obj.SetCreationTimestamp(metav1.Unix(int64(len(objects)), 0))
		if secret, ok := obj.(*corev1.Secret); ok && secret.Data == nil {
			secret.Data = specs.TLSSecret("", "", "*.corp.example").Data
		}
		objects = append(objects, obj)
	}
	return objects
}

func keyOf(obj client.Object) gateway.Key {
	return gateway.KeyOf(gateway.Kind(obj.GetObjectKind().GroupVersionKind().Kind), obj)
}

// readKeyOf returns the key by which the translator reads an object.
func readKeyOf(obj client.Object) gateway.Key {
	key := keyOf(obj)
	key.Name = cmp.Or(obj.GetLabels()[discoveryv1.LabelServiceName], key.Name)
	return key
}

// cluster is a gateway.Cluster, with a Translator and all that it has said.
type cluster struct {
	objects    map[gateway.Key]client.Object
	reads      int
	translator *gateway.Translator
	tables     map[string]*gateway.Table
	statuses   map[gateway.Key]*gateway.Status
}

func newCluster(held map[string]int, objects ...client.Object) *cluster {
	c := &cluster{objects: map[gateway.Key]client.Object{}, statuses: map[gateway.Key]*gateway.Status{}}
	for _, obj := range objects {
		c.objects[keyOf(obj)] = obj
	}
	settings := gateway.Settings{Options: intent.Options{IngressClass: "tailscale", GatewayAPI: true}, ProxyNamespace: "tailscale"}
	c.translator = gateway.NewTranslator(settings, c, held)
	return c
}

func (c *cluster) Read(key gateway.Key) (found []client.Object) {
	c.reads++
	if key.Name != "" && key.Kind != gateway.KindEndpointSlice {
		return slices.DeleteFunc([]client.Object{c.objects[key]}, func(obj client.Object) bool { return obj == nil })
	}
	for own, obj := range c.objects {
		if own.Kind == key.Kind && cmp.Or(key.Namespace, own.Namespace) == own.Namespace && (key.Name == "" || readKeyOf(obj) == key) {
			found = append(found, obj)
		}
	}
	return found
}

func (c *cluster) set(obj client.Object) {
	c.remove(keyOf(obj))
	c.objects[keyOf(obj)] = obj
	c.translator.Invalidate(readKeyOf(obj))
}

func (c *cluster) remove(key gateway.Key) {
	if old := c.objects[key]; old != nil {
		delete(c.objects, key)
		c.translator.Invalidate(readKeyOf(old))
	}
}

func (c *cluster) translate() {
	c.tables, _ = c.translator.Translate(nil)
	maps.Copy(c.statuses, c.translator.Statuses(func(string, gateway.Key, routetable.Digest) error { return nil }))
	maps.DeleteFunc(c.statuses, func(_ gateway.Key, status *gateway.Status) bool { return status == nil })
}

// settle also gives each Gateway the TailscaleService that it asks for, as it is once it serves.
func (c *cluster) settle() *cluster {
	c.translate()
	for key, status := range c.statuses {
		if status.Service == nil {
			continue
		}
		ts := workload.TailscaleService(c.objects[key], kinds.Named("Gateway").GroupVersionKind, *status.Service)
		ts.SetGroupVersionKind(kinds.Named("TailscaleService").GroupVersionKind)
		ts.UID, ts.Status = types.UID(key.String()), haingressv1alpha1.TailscaleServiceStatus{
			FQDN: intent.Hostname(ts) + ".tail.example", Addresses: []string{"100.100.0.1", "fd7a:115c:a1e0::1"}, ServingReplicas: 2,
		}
		for _, listener := range ts.Spec.Listeners {
			ts.Status.Ports = append(ts.Status.Ports, listener.Port)
		}
		verdict.OK(meta.ReasonServing, "serving").Record(&ts.Status.Status, 0)
		c.set(ts)
	}
	c.translate()
	return c
}

// result is a translation in a form that is short enough to read.
type result struct {
	// Tables has the entries of each group by name, with each PEM block left out.
	Tables   map[string]map[string]json.RawMessage `json:"tables"`
	Statuses map[string][]string                   `json:"statuses"`
}

func (c *cluster) result() result {
	r := result{Tables: map[string]map[string]json.RawMessage{}, Statuses: map[string][]string{}}
	for group, table := range c.tables {
		r.Tables[group] = map[string]json.RawMessage{}
		for _, line := range slices.Concat(table.Parts[:]...) {
			r.Tables[group][line.Name] = pem.ReplaceAll(bytes.Replace(line.Text, fmt.Appendf(nil, `"name":%q,`, line.Name), nil, 1), []byte("PEM"))
		}
	}
	for key, status := range c.statuses {
		r.Statuses[key.String()] = describe(status)
	}
	return r
}

func describe(status *gateway.Status) (lines []string) {
	add := func(place string, conditions []metav1.Condition) {
		var fine []string
		for _, c := range conditions {
			if c.Status == metav1.ConditionTrue && c.Reason == c.Type {
				fine = append(fine, c.Type)
			} else {
				lines = append(lines, fmt.Sprintf("%s%s=%s %s, %s", place, c.Type, c.Status, c.Reason, c.Message))
			}
		}
		if len(fine) > 0 {
			lines = append(lines, place+strings.Join(fine, " "))
		}
	}
	add("", status.Conditions)
	for _, l := range status.Listeners {
		add(fmt.Sprintf("listener %s (%d) ", l.Name, l.Attached), l.Conditions)
	}
	for _, p := range status.Parents {
		add(fmt.Sprintf("on %s ", p.Ref.Name), p.Conditions)
	}
	if len(status.Addresses) > 0 {
		lines = append(lines, "at "+strings.Join(status.Addresses, " "))
	}
	if v := status.Verdict; v.Reason != "" {
		lines = append(lines, fmt.Sprintf("%s %s, %s", v.State, v.Reason, v.Message))
	}
	return append(lines, status.Warnings.Messages()...)
}
