// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package intent_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dnsv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/dns/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/validation"
)

// cleanValues has a valid value of every annotation.
var cleanValues = map[string]string{
	"expose": "true", "hostname": "shop", "tags": "tag:a,tag:b", "proxy-class": "fast", "proxy-group": "shared",
	"tailnet-fqdn": "db.example.ts.net", "tailnet-ip": "100.64.0.1/32", "ts-tailnet-target-ip": "fd7a::1",
	"funnel": "true", "http-redirect": "enabled", "http-endpoint": "enabled", "experimental-forward-cluster-traffic-via-ingress": "true",
}

// reading is what one annotation makes of an exposed Service, an egress Service and an Ingress, where it is valid.
type reading struct {
	Exposed, Egress intent.Service
	Ingress         intent.Ingress
	Errors          int
}

func read(key, value string) reading {
	named := func(annotations map[string]string) metav1.ObjectMeta {
		annotations["tailscale.com/"+key] = value
		return metav1.ObjectMeta{Namespace: "shop", Name: "web", Annotations: annotations}
	}
	exposed := &corev1.Service{ObjectMeta: named(map[string]string{"tailscale.com/expose": "true"}), Spec: corev1.ServiceSpec{ClusterIP: "10.0.0.1"}}
	egress := &corev1.Service{ObjectMeta: named(map[string]string{}), Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName}}
	ing := &networkingv1.Ingress{ObjectMeta: named(map[string]string{}), Spec: networkingv1.IngressSpec{
		IngressClassName: new("tailscale"), DefaultBackend: &networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: "web"}},
	}}
	var r reading
	r.Exposed = valid(&r.Errors, intent.ParseService, exposed)
	r.Egress = valid(&r.Errors, intent.ParseService, egress)
	r.Ingress = valid(&r.Errors, intent.ParseIngress, ing)
	return r
}

func valid[Object, Intent any](errors *int, parse func(Object, intent.Options) (Intent, intent.Findings), obj Object) (want Intent) {
	parsed, findings := parse(obj, options)
	if *errors += len(findings.Errors); len(findings.Errors) > 0 {
		return want
	}
	return parsed
}

func TestEveryAnnotationIsReadAsPeopleTypeIt(t *testing.T) {
	g := NewWithT(t)
	for key, value := range cleanValues {
		clean := read(key, value)
		g.Expect(clean.Errors).To(BeZero(), key)
		for _, untidy := range []string{strings.ToUpper(value), " " + value + " ", value + "\r\n", value + ".", value + ",", value + " , "} {
			g.Expect(read(key, untidy)).To(Equal(clean), "%s: %q", key, untidy)
		}
	}
	g.Expect(read("proxy-group", ",").Errors).To(BeNumerically(">", 0), "punctuation alone is not the same as no group")
}

func TestFunnelOnAGroupIsExplained(t *testing.T) {
	g, f := NewWithT(t), finding{"~funnel: 'true', ~proxy-group: shared", defaultBackend, "no Funnel for ProxyGroups"}
	got, findings := parseIngress(g, f.annotations, f.spec)
	f.expectWarning(g, findings)
	g.Expect(got.Funnel).To(BeFalse())
}

func TestAZoneCannotAddToACorefile(t *testing.T) {
	g := NewWithT(t)
	for _, zone := range []string{"ts.net {\n}\nexample.com", "ts.net example.com", "{$HOME}", "ts.net:5353", "ts.net#", `"ts.net`, "(snippet)", "$(POD_NAME)", "."} {
		findings := validation.CheckDNSConfig(&dnsv1alpha1.DNSConfigSpec{Zones: []string{zone}}, "", "cluster.local")
		g.Expect(findings.Errors).To(ConsistOf(HaveField("Field", "spec.zones[0]")), zone)
	}
}

func TestAnIngressHasALimitOfRoutes(t *testing.T) {
	g := NewWithT(t)
	entries := make([]string, 2048)
	for i := range entries {
		entries[i] = fmt.Sprintf("{path: /%d, backend: %s}", i, backend)
	}
	full := paths(strings.Join(entries, ", "))
	for _, annotations := range []string{"", "~proxy-group: shared"} {
		got, findings := parseIngress(g, annotations, full)
		g.Expect(findings.Messages()).To(BeEmpty())
		g.Expect(got.Routes).To(HaveLen(2048))

		_, findings = parseIngress(g, annotations, defaultBackend+", "+full)
		finding{text: "at most 2048 routes, and this one has 2049"}.expectError(g, findings)
	}
}

// What passes goes into a Pod's variables, config files and the admin API's URLs, so it must mean nothing to any of them.
func FuzzAnnotations(f *testing.F) {
	const label = "abcdefghijklmnopqrstuvwxyz0123456789-"
	for key, value := range cleanValues {
		for _, seed := range []string{value, " " + strings.ToUpper(value) + ",", "$(POD_NAME)" + value, value + "/../keys?all=true", value + "%eth0", `"` + value} {
			f.Add(key, seed)
		}
	}
	f.Fuzz(func(t *testing.T, key, value string) {
		g := NewWithT(t)
		got := read(key, value)
		for _, proxy := range []intent.Proxy{got.Exposed.Proxy, got.Egress.Proxy, got.Ingress.Proxy} {
			g.Expect(strings.Trim(proxy.Hostname, label)).To(BeEmpty())
			g.Expect(strings.Trim(proxy.Class+proxy.Group, label+".")).To(BeEmpty())
			g.Expect(strings.Trim(strings.Join(proxy.Tags, ""), label+":")).To(BeEmpty())
		}
		g.Expect(strings.Trim(got.Egress.Destination.String(), label+".:")).To(BeEmpty())
		g.Expect(read(key, " "+value+"\r\n")).To(Equal(got))
	})
}
