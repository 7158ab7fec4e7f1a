// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package metrics

import (
	"net/http"
	"strings"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// +kubebuilder:rbac:groups=authentication.k8s.io,resources=tokenreviews,verbs=create
// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create

// Guard is a filter for the metrics server. It allows a request if the API server authenticates its bearer token and
// authorises that user for the path. It replaces controller-runtime's filter, which links in much of the API server
// and so costs memory.
func Guard(config *rest.Config, httpClient *http.Client) (metricsserver.Filter, error) {
	cluster, err := client.New(config, client.Options{HTTPClient: httpClient})
	return func(log logr.Logger, next http.Handler) (http.Handler, error) {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch code, err := review(r, cluster); {
			case err != nil:
				log.Error(err, "Could not check who is asking for metrics")
				http.Error(w, http.StatusText(http.StatusInternalServerError), http.StatusInternalServerError)
			case code != http.StatusOK:
				http.Error(w, http.StatusText(code)+": send the token of an account that has the ClusterRole tailnet-operator-metrics-reader", code)
			default:
				next.ServeHTTP(w, r)
			}
		}), nil
	}, err
}

// review authenticates and authorises a request, and returns the HTTP status to answer with.
func review(r *http.Request, cluster client.Writer) (int, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || token == "" {
		return http.StatusUnauthorized, nil
	}
	identity := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}
	if err := cluster.Create(r.Context(), identity); err != nil || !identity.Status.Authenticated {
		return http.StatusUnauthorized, err
	}
	user := identity.Status.User
	access := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
		NonResourceAttributes: &authorizationv1.NonResourceAttributes{Path: r.URL.Path, Verb: strings.ToLower(r.Method)},
	}}
	for key, values := range user.Extra {
		access.Spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	if err := cluster.Create(r.Context(), access); err != nil || !access.Status.Allowed {
		return http.StatusForbidden, err
	}
	return http.StatusOK, nil
}
