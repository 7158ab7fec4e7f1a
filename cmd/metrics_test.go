// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main_test

import (
	"context"
	"crypto/tls"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
	"github.com/tailnet-operator/tailnet-operator/test/testenv"
)

const monitoring = "../config/components/prometheus/"

// queries returns the PromQL of every alert and every panel.
func queries() []string {
	GinkgoHelper()
	type query struct{ Expr string }
	var all []string
	for _, file := range []string{"rules.yaml", "tailnet-operator.json"} {
		var either struct {
			Spec   struct{ Groups []struct{ Rules []query } }
			Panels []struct{ Targets []query }
		}
		text, err := os.ReadFile(monitoring + file)
		Expect(err).NotTo(HaveOccurred())
		Expect(yaml.Unmarshal(text, &either)).To(Succeed())
		var found []query
		for _, group := range either.Spec.Groups {
			found = append(found, group.Rules...)
		}
		for _, panel := range either.Panels {
			found = append(found, panel.Targets...)
		}
		Expect(found).NotTo(BeEmpty(), file)
		for _, q := range found {
			all = append(all, q.Expr)
		}
	}
	return all
}

var (
	// notNames matches what in a query is neither a metric nor a label: strings, ranges, functions, keywords and numbers.
	notNames = regexp.MustCompile(`"[^"]*"|\[[^]]*]|\w+\(|\b(sum|min|by|or|[\d.]+)\b`)
	word     = regexp.MustCompile(`\w+`)
)

// scrape returns the samples at an address.
func scrape(address string) (model.Vector, error) {
	response, err := http.Get("http://" + address + "/metrics")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	if err != nil {
		return nil, err
	}
	return expfmt.ExtractSamples(&expfmt.DecodeOptions{}, slices.Collect(maps.Values(families))...)
}

var _ = Describe("The metrics", func() {
	var address string
	BeforeEach(func() {
		address = freeAddress().String()
		env.RestartManagerWith("--leader-elect", "--metrics-secure=false", "--metrics-bind-address="+address)
	})
	// sum adds up the samples of a metric that have some labels.
	sum := func(name model.LabelValue, labels model.LabelSet) func() (float64, error) {
		return func() (total float64, err error) {
			samples, err := scrape(address)
			for _, sample := range samples {
				if has := model.LabelSet(sample.Metric); has[model.MetricNameLabel] == name && has.Merge(labels).Equal(has) {
					total += float64(sample.Value)
				}
			}
			return total, err
		}
	}
	serveIngress := func() {
		env.IngressGroup(env.Namespace, 1).Start()
		ing := env.Ingress("shop", fixture.Annotations{"tailscale.com/proxy-group": env.Namespace}, fixture.Prefix("/", "web"))
		env.Create(env.Service("web", nil), ing)
		env.AwaitServing(ing)
	}

	It("have every name and label that the alerts and the dashboard use", fixture.Long, func() {
		serveIngress()
		samples, err := scrape(address)
		Expect(err).NotTo(HaveOccurred())
		labelsOf := map[string]sets.Set[string]{}
		for _, sample := range samples {
			labels := sets.New("job") // Prometheus adds it.
			for label := range sample.Metric {
				labels.Insert(string(label))
			}
			labelsOf[string(sample.Metric[model.MetricNameLabel])] = labels
		}
		for _, query := range queries() {
			if strings.Contains(query, "tailnet_router_") {
				continue // The router's own tests check these.
			}
			names, known := word.FindAllString(notNames.ReplaceAllString(query, " "), -1), sets.New[string]()
			for _, name := range names {
				if labels, exported := labelsOf[name]; exported {
					known = known.Union(labels).Insert(name)
				}
			}
			Expect(sets.List(known)).To(ContainElements(sets.List(sets.New(names...))), query)
		}
	})

	It("count an object under its present reason alone, until it is gone", func() {
		const objects = "tailnet_operator_objects"
		svc := env.LoadBalancer("web", fixture.Annotations{"tailscale.com/proxy-class": env.Namespace})
		env.Create(svc)
		Eventually(sum(objects, model.LabelSet{"kind": "Service", "state": "Stalled", "reason": "ProxyClassNotFound"})).Should(Equal(1.0))
		env.Create(env.ProxyClass(proxyv1alpha1.ProxyClassSpec{}))
		Eventually(sum(objects, model.LabelSet{"kind": "Service", "state": "Ready"})).Should(Equal(1.0))
		Eventually(sum(objects, model.LabelSet{"kind": "Service"})).Should(Equal(1.0))
		env.Delete(svc)
		Eventually(sum(objects, model.LabelSet{"kind": "Service"})).Should(BeZero())
	})

	It("show that the credentials Secret is gone, as does the log", func() {
		missing := sum("tailnet_operator_credentials_problem", model.LabelSet{"tailnet": "", "reason": "CredentialsMissing"})
		Eventually(scrape).WithArguments(address).Should(ContainElement(HaveField("Metric", ContainElement(model.LabelValue("CredentialsMissing")))))
		Expect(missing()).To(BeZero())
		putBack := func() {
			Expect(client.IgnoreAlreadyExists(env.Client.Create(context.Background(), testenv.Credentials()))).To(Succeed())
		}
		DeferCleanup(putBack)
		env.Delete(testenv.Credentials())
		Eventually(missing).Should(Equal(1.0))
		Eventually(env.ManagerLog).Should(MatchRegexp(`The credentials cannot be used.*operator-oauth`))
		putBack()
		Eventually(missing).Should(BeZero())
	})

	It("show admin API calls, propagation and a certificate's expiry", func() {
		DeferCleanup(env.Tailnet.Inject(faketailnet.Fault{Route: faketailnet.RoutePutService, Times: 1, Status: http.StatusBadGateway}))
		serveIngress()
		for _, code := range []model.LabelValue{"502", "200"} {
			Expect(sum("tailnet_operator_admin_api_requests_total", model.LabelSet{"resource": "service", "method": "PUT", "code": code})()).To(Equal(1.0))
		}
		for _, config := range []model.LabelValue{"group", "advertisements"} {
			Expect(sum("tailnet_operator_config_propagation_seconds_count", model.LabelSet{"config": config})()).To(BeNumerically(">", 0))
		}
		inNinetyDays := time.Now().Add(90 * 24 * time.Hour).Unix()
		Expect(sum("tailnet_operator_certificate_expiry_timestamp_seconds", model.LabelSet{"proxy_group": model.LabelValue(env.Namespace)})()).
			To(BeNumerically("~", inNinetyDays, time.Hour.Seconds()))
	})

	It("show the expiry of a single proxy's certificate, for as long as its Ingress exists", func() {
		ing := env.Ingress("single", nil, fixture.Prefix("/", "web"))
		env.Create(env.Service("web", nil), ing)
		domain := model.LabelValue(env.Namespace + "-single-ingress." + faketailnet.DefaultDomain)
		expiry := sum("tailnet_operator_certificate_expiry_timestamp_seconds", model.LabelSet{"domain": domain})
		Eventually(expiry).Should(BeNumerically("~", time.Now().Add(90*24*time.Hour).Unix(), time.Hour.Seconds()))
		env.Delete(ing)
		Eventually(expiry).Should(BeZero())
	})
})

var _ = Describe("The secure metrics endpoint", func() {
	It("answers only an account that is allowed to read it", func() {
		address := freeAddress().String()
		env.RestartManagerWith("--metrics-bind-address=" + address)
		kubectl := func(args ...string) string {
			GinkgoHelper()
			out, _, err := env.Kubectl("", append(args, "-n", env.Namespace)...)
			Expect(err).NotTo(HaveOccurred())
			return strings.TrimSpace(out)
		}
		selfSigned := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
		get := func(authorization string) (*http.Response, error) {
			request := httptest.NewRequest(http.MethodGet, "https://"+address+"/metrics", nil)
			request.RequestURI = ""
			request.Header.Set("Authorization", authorization)
			return selfSigned.Do(request)
		}
		kubectl("create", "serviceaccount", "scraper")
		token := kubectl("create", "token", "scraper")
		for _, unknown := range []string{"", "Bearer", "Bearer wrong", "Basic " + token} {
			Eventually(get).WithArguments(unknown).Should(HaveHTTPStatus(http.StatusUnauthorized))
		}
		Eventually(get).WithArguments("Bearer " + token).Should(HaveHTTPStatus(http.StatusForbidden))
		kubectl("create", "clusterrolebinding", env.Namespace, "--clusterrole=tailnet-operator-metrics-reader", "--serviceaccount="+env.Namespace+":scraper")
		Eventually(get).WithArguments("Bearer " + token).Should(And(HaveHTTPStatus(http.StatusOK), HaveHTTPBody(ContainSubstring("workqueue_"))))
	})
})
