// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package nginx_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/internal/nginx"
	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

func parse(pairs ...string) nginx.Settings {
	annotations := map[string]string{"cert-manager.io/cluster-issuer": "corp"}
	for i := 0; i < len(pairs); i += 2 {
		annotations[nginx.Prefix+pairs[i]] = pairs[i+1]
	}
	return nginx.Parse(annotations)
}

func TestAnnotationsAsPeopleWriteThem(t *testing.T) {
	for _, c := range []struct {
		pairs []string
		want  OmegaMatcher
	}{
		{nil, HaveField("PreferHTTPS", true)},
		{[]string{"ssl-redirect", "False", "force-ssl-redirect", " true"}, And(HaveField("PreferHTTPS", false), HaveField("ForceHTTPS", true))},
		{[]string{"backend-protocol", "grpc"}, HaveField("Dialect", routetable.H2C)},
		{[]string{"backend-protocol", "HTTPS"}, HaveField("Dialect", routetable.UnverifiedTLS)},
		{[]string{"proxy-body-size", "8M"}, HaveField("Rule.MaxBody", int64(8<<20))},
		{[]string{"proxy-body-size", "0", "proxy-buffering", "off"}, HaveField("Rule", BeZero())},
		{
			[]string{"proxy-read-timeout", "3600", "proxy-connect-timeout", "5s"},
			HaveField("Rule.Timeouts", routetable.Timeouts{Answer: time.Hour, Connect: 5 * time.Second}),
		},
		{
			[]string{"permanent-redirect", "https://new.example$request_uri"},
			HaveField("Rule.Filters.Redirect", &routetable.Redirect{Code: 301, Scheme: "https", Hostname: "new.example"}),
		},
		{[]string{"rewrite-target", "/$2x"}, And(HaveField("Regexp", true), HaveField("Rule.Filters.Rewrite.Path.With", "/${2}x"))},
		{[]string{"enable-cors", "true"}, HaveField("Rule.Filters.CORS.Credentials", false)},
		{
			[]string{"enable-cors", "true", "cors-allow-origin", "https://a.example, https://b.example"},
			HaveField("Rule.Filters.CORS", And(HaveField("Origins", HaveLen(2)), HaveField("Credentials", true))),
		},
		{[]string{"canary", "true", "canary-weight", "10", "canary-by-header", "X-Canary"}, HaveField("Canary", And(
			HaveField("Weight", int32(10)), HaveField("Total", int32(100)), HaveField("Choices", HaveLen(2)),
		))},
	} {
		NewWithT(t).Expect(parse(c.pairs...)).To(And(c.want, HaveField("Warnings", BeEmpty()), HaveField("Refusal", Succeed())), "%v", c.pairs)
	}
}

func TestWhatHasNoEffectDrawsAWarning(t *testing.T) {
	for name, value := range map[string]string{
		"affinity": "cookie", "proxy-body-size": "lots", "ssl-redirect": "maybe", "backend-protocol": "FCGI", "canary-weight": "10",
		"permanent-redirect": "https://$host/x", "rewrite-target": "/x?y=$1", "upstream-vhost": "a\r\nb", "proxy-read-timeout": "-1",
	} {
		settings := parse(name, value)
		NewWithT(t).Expect(settings.Warnings.Messages()).To(ConsistOf(ContainSubstring(nginx.Prefix + name + "]: has no effect")))
		NewWithT(t).Expect(settings).To(And(HaveField("Rule", BeZero()), HaveField("Refusal", Succeed())), name)
	}
}

func TestARestrictionIsARefusal(t *testing.T) {
	g := NewWithT(t)
	for _, name := range []string{"auth-url", "auth-type", "whitelist-source-range", "denylist-source-range", "configuration-snippet", "server-snippet"} {
		g.Expect(parse(name, "x").Refusal).To(MatchError(And(ContainSubstring(name), ContainSubstring("AccessPolicy"))))
	}
	g.Expect(nginx.Parse(map[string]string{"ingress.kubernetes.io/auth-type": "basic"}).Refusal).To(HaveOccurred())
	g.Expect(parse("whitelist-source-range", "10.0.0.0/0").Refusal).To(HaveOccurred())
	g.Expect(parse("whitelist-source-range", "0.0.0.0/0,::/0").Refusal).NotTo(HaveOccurred())
	g.Expect(parse("enable-modsecurity", "false").Refusal).NotTo(HaveOccurred())
}
