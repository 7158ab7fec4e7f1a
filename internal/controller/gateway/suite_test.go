// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/felixge/httpsnoop"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
	"github.com/tailnet-operator/tailnet-operator/test/specs"
	"github.com/tailnet-operator/tailnet-operator/test/testenv"
)

var env = fixture.NewSuite(testenv.Options{GatewayAPI: true, Intercept: func(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/accesspolicies") && r.URL.Query().Has("watch") {
			w = httpsnoop.Wrap(w, httpsnoop.Hooks{Write: func(write httpsnoop.WriteFunc) httpsnoop.WriteFunc {
				return func(p []byte) (int, error) {
					policyWatch.Lock()
					defer policyWatch.Unlock()
					return write(p)
				}
			}})
		}
		next.ServeHTTP(w, r)
	})
}})

// policyWatch delays the events of the manager's watch of AccessPolicies, for as long as it is locked.
var policyWatch sync.Mutex

func TestGateway(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Gateway API")
}

// site is a group with one router, a class and a Gateway on it, and the Service "web".
type site struct {
	group   fixture.Group
	class   *gatewayv1.GatewayClass
	gateway *gatewayv1.Gateway
	router  fixture.Replica
}

// newSite creates all but the Gateway.
func newSite() site {
	GinkgoHelper()
	s := site{group: env.RouterGroup(env.Namespace, 1), class: specs.GatewayClass(env.Namespace), gateway: env.Gateway("corp", env.Namespace)}
	s.router = s.group.Replica(0)
	env.Create(s.group.Object, s.class, env.Service("web", nil))
	return s
}

func startSite() site {
	GinkgoHelper()
	s := newSite()
	env.Create(s.gateway)
	env.AwaitProgrammed(s.gateway)
	return s
}

// onTailnet returns the Tailscale Service of the site's Gateway, or the zero value.
func (s site) onTailnet() faketailnet.Service {
	service, _ := env.Tailnet.Service("svc:" + env.Namespace + "-corp")
	return service
}

// conditionsOf returns a function for Eventually that gives the operator's conditions for the current spec of a route.
func conditionsOf(route *gatewayv1.HTTPRoute) func() ([]metav1.Condition, error) {
	return func() (conditions []metav1.Condition, err error) {
		err = env.Refresh(route)
		for _, parent := range route.Status.Parents {
			if parent.ControllerName == haingressv1alpha1.GatewayController {
				conditions = append(conditions, parent.Conditions...)
			}
		}
		return slices.DeleteFunc(conditions, func(c metav1.Condition) bool { return c.ObservedGeneration != route.Generation }), err
	}
}

func beAccepted() OmegaMatcher {
	return fixture.HaveCondition("Accepted", metav1.ConditionTrue, "Accepted")
}

func holdRouters() (resume func()) {
	resume = env.Routers.Hold()
	DeferCleanup(resume)
	return resume
}
