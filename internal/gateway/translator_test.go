// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/gateway"
	"github.com/tailnet-operator/tailnet-operator/test/golden"
	"github.com/tailnet-operator/tailnet-operator/test/specs"
)

var pem = regexp.MustCompile(`-----BEGIN[^"]*`)

// cases are the files in testdata that go with base.yaml.
var cases = []string{"routes", "listeners", "backends", "policies", "ingresses", "tenants"}

func TestGolden(t *testing.T) {
	for _, name := range cases {
		t.Run(name, func(t *testing.T) {
			golden.Check(t, name+".golden", newCluster(nil, append(objectsIn(t, "base"), objectsIn(t, name)...)...).settle().result())
		})
	}
}

func TestAnyOrderOfChangesGivesWhatAFreshTranslationDoes(t *testing.T) {
	base := objectsIn(t, "base")
	byCase := map[string][]client.Object{}
	for _, name := range cases {
		byCase[name] = append(slices.Clone(base), objectsIn(t, name)...)
		for _, obj := range byCase[name] {
			if limits, ok := obj.(*proxyv1alpha1.ProxyGroupPolicy); ok {
				limits.Spec.MaxRoutes = nil // At a limit, the order is meant to matter.
			}
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		start, other := byCase[rapid.SampledFrom(cases).Draw(t, "start")], byCase[rapid.SampledFrom(cases).Draw(t, "other")]
		c, objects := newCluster(nil, start...).settle(), slices.Concat(start, other)
		pick := func(t *rapid.T) client.Object { return objects[rapid.IntRange(0, len(objects)-1).Draw(t, "object")] }
		t.Repeat(map[string]func(*rapid.T){
			"set":    func(t *rapid.T) { c.set(pick(t)) },
			"remove": func(t *rapid.T) { c.remove(keyOf(pick(t))) },
			"compare": func(t *rapid.T) {
				c.settle()
				fresh := newCluster(nil, slices.Collect(maps.Values(c.objects))...)
				fresh.translate()
				if diff := cmp.Diff(fresh.result(), c.result()); diff != "" {
					t.Fatalf("-fresh +incremental:\n%s", diff)
				}
			},
		})
	})
}

// numbered returns an HTTPRoute in namespace shop for the Gateway of base.yaml.
func numbered(i int) *gatewayv1.HTTPRoute {
	name := fmt.Sprint("app-", i)
	route := specs.HTTPRoute("shop", name, specs.Gateway("edge", "corp", ""), gatewayv1.Hostname(name+".corp.example"))
	route.Kind, route.CreationTimestamp = string(gateway.KindHTTPRoute), metav1.Unix(int64(i), 0)
	return route
}

func crowded(t testing.TB, routes int) *cluster {
	objects := objectsIn(t, "base")
	for i := range routes {
		objects = append(objects, numbered(i+1))
	}
	return newCluster(nil, objects...).settle()
}

func TestPastTheLimitOnlyTheNewcomerIsRefused(t *testing.T) {
	g, c := NewWithT(t), crowded(t, gateway.MaxRoutes)
	refused := func(c *cluster) (names []string) {
		for key, status := range c.statuses {
			if key.Kind == gateway.KindHTTPRoute && status.Parents[0].Conditions[0].Reason == string(meta.ReasonProxyGroupFull) {
				names = append(names, key.Name)
			}
		}
		return names
	}
	g.Expect(refused(c)).To(BeEmpty())

	// The newcomer is the oldest, and has had a place on another Gateway.
	other, moving := specs.Gateway("shop", "other", "tailscale"), numbered(0)
	other.Kind, moving.Spec.CommonRouteSpec = string(gateway.KindGateway), specs.On(other)
	c.set(other)
	c.set(moving)
	g.Expect(refused(c.settle())).To(BeEmpty())
	c.set(numbered(0))
	c.translate()
	g.Expect(refused(c)).To(ConsistOf("app-0"))

	held := map[string]int{}
	for _, line := range slices.Concat(c.tables["gateway"].Parts[:]...) {
		held[line.Name] = len(line.Text)
	}
	restarted := newCluster(held, slices.Collect(maps.Values(c.objects))...)
	restarted.translate()
	g.Expect(refused(restarted)).To(ConsistOf("app-0"))

	c.remove(keyOf(numbered(7)))
	c.translate()
	g.Expect(refused(c)).To(BeEmpty())
}

func TestWhatGrowsTakesNoPlaceFromAnotherNamespace(t *testing.T) {
	const routes = 200
	c := crowded(t, routes)
	var later []client.Object
	for i := range routes {
		route := numbered(-i - 1) // These are older.
		name := route.Name
		route.Namespace, route.Spec.Rules[0].BackendRefs[0].Name = "greedy", gatewayv1.ObjectName(name)
		metadata := metav1.ObjectMeta{Namespace: route.Namespace, Name: name}
		c.set(route)
		c.set(&corev1.Service{
			TypeMeta: metav1.TypeMeta{Kind: "Service"}, ObjectMeta: metadata, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80, Protocol: "TCP"}}},
		})
		policy := &gatewayv1.BackendTLSPolicy{TypeMeta: metav1.TypeMeta{Kind: "BackendTLSPolicy"}, ObjectMeta: metadata}
		policy.Spec.TargetRefs = []gatewayv1.LocalPolicyTargetReferenceWithSectionName{
			{LocalPolicyTargetReference: gatewayv1.LocalPolicyTargetReference{Kind: "Service", Name: gatewayv1.ObjectName(name)}},
		}
		policy.Spec.Validation.Hostname = gatewayv1.PreciseHostname(strings.Repeat("x", 255<<10)) // As large as a bundle of CAs may be.
		later = append(later, policy)
	}
	c.translate()
	for _, policy := range later {
		c.set(policy)
	}
	c.translate()

	served := map[string]int{}
	for _, line := range slices.Concat(c.tables["gateway"].Parts[:]...) {
		if key := gateway.ParseKey(line.Name); key.Kind == gateway.KindHTTPRoute {
			served[key.Namespace]++
		}
	}
	NewWithT(t).Expect(served).To(And(HaveKeyWithValue("shop", routes), HaveKeyWithValue("greedy", BeNumerically("<", routes))))
}

func TestOneMoreRouteCostsTheSameBesideAnyNumber(t *testing.T) {
	type cost struct{ reads, statuses, changedParts int }
	costBeside := func(routes int) (paid cost) {
		c := crowded(t, routes)
		before := c.tables["gateway"]
		c.reads, c.statuses = 0, map[gateway.Key]*gateway.Status{}
		c.set(numbered(routes + 1))
		c.translate()
		for part, lines := range c.tables["gateway"].Parts {
			if !slices.Equal(lines, before.Parts[part]) {
				paid.changedParts++
			}
		}
		paid.reads, paid.statuses = c.reads, len(c.statuses)
		return paid
	}
	NewWithT(t).Expect([]cost{costBeside(1), costBeside(5000)}).To(HaveEach(cost{reads: 4, statuses: 2, changedParts: 1}))
}

func BenchmarkOneMoreRoute(b *testing.B) {
	c := crowded(b, 5000)
	for b.Loop() {
		c.set(numbered(5001))
		c.translator.Translate(nil)
	}
}
