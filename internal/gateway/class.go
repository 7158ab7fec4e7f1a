// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/gateway-api/pkg/features"

	compatv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/compat/v1alpha1"
	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/validation"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// supported are the features that the operator claims. The conformance suite runs the tests of each.
var supported = []features.FeatureName{
	features.SupportGateway, features.SupportReferenceGrant, features.SupportListenerSet,
	features.SupportGatewayPort8080, features.SupportGatewayStaticAddresses, features.SupportGatewayAddressEmpty,
	features.SupportGatewayHTTPListenerIsolation, features.SupportGatewayHTTPSListenerDetectMisdirectedRequests,
	features.SupportGatewayBackendClientCertificate, features.SupportGatewayFrontendClientCertificateValidation,
	features.SupportGatewayFrontendClientCertificateValidationInsecureFallback,

	features.SupportHTTPRoute, features.SupportHTTPRouteNamedRouteRule, features.SupportHTTPRouteCORS,
	features.SupportHTTPRouteDestinationPortMatching, features.SupportHTTPRouteParentRefPort,
	features.SupportHTTPRouteQueryParamMatching, features.SupportHTTPRouteMethodMatching,
	features.SupportHTTPRouteBackendRequestHeaderModification, features.SupportHTTPRouteResponseHeaderModification,
	features.SupportHTTPRoutePortRedirect, features.SupportHTTPRouteSchemeRedirect, features.SupportHTTPRoutePathRedirect,
	features.SupportHTTPRoute303RedirectStatusCode, features.SupportHTTPRoute307RedirectStatusCode, features.SupportHTTPRoute308RedirectStatusCode,
	features.SupportHTTPRouteHostRewrite, features.SupportHTTPRoutePathRewrite,
	features.SupportHTTPRouteRequestMirror, features.SupportHTTPRouteRequestMultipleMirrors, features.SupportHTTPRouteRequestPercentageMirror,
	features.SupportHTTPRouteRequestTimeout, features.SupportHTTPRouteBackendTimeout,
	features.SupportHTTPRouteRetry, features.SupportHTTPRouteRetryBackendTimeout, features.SupportHTTPRouteRetryConnectionError,
	features.SupportHTTPRouteBackendProtocolH2C, features.SupportHTTPRouteBackendProtocolWebSocket,

	features.SupportGRPCRoute, features.SupportGRPCRouteNamedRouteRule,
	features.SupportTLSRoute, features.SupportTLSRouteModeTerminate, features.SupportTLSRouteModeMixed,
	features.SupportTCPRoute,
	features.SupportBackendTLSPolicy, features.SupportBackendTLSPolicySANValidation,
}

// SupportedFeatures returns what the status of a GatewayClass lists.
func SupportedFeatures() []gatewayv1.SupportedFeature {
	var list []gatewayv1.SupportedFeature
	for _, name := range slices.Sorted(slices.Values(supported)) {
		list = append(list, gatewayv1.SupportedFeature{Name: gatewayv1.FeatureName(name)})
	}
	return list
}

// IsOurs reports whether the operator serves a class, which may be nil.
func IsOurs(class *gatewayv1.GatewayClass) bool {
	return class != nil && class.Spec.ControllerName == haingressv1alpha1.GatewayController
}

// groupOf returns the ProxyGroup that a class names, if any.
func groupOf(class *gatewayv1.GatewayClass) (string, problem) {
	ref := class.Spec.ParametersRef
	if ref == nil {
		return "", problem{}
	}
	// A ProxyGroup of the group tailscale.com has a twin with the same name.
	if Kind(ref.Kind) != KindProxyGroup || (string(ref.Group) != proxyv1alpha1.GroupVersion.Group && string(ref.Group) != compatv1alpha1.GroupVersion.Group) {
		return "", problemOf(gatewayv1.GatewayClassReasonInvalidParameters, "spec.parametersRef of GatewayClass %q must have the group %s and the kind ProxyGroup",
			class.Name, proxyv1alpha1.GroupVersion.Group)
	}
	return ref.Name, problem{}
}

func (t *Translator) classStatus(class *gatewayv1.GatewayClass) *Status {
	group, invalid := groupOf(class)
	if group != "" {
		if err := validation.CheckRouterRef(group, get[*proxyv1alpha1.ProxyGroup](t.lists, Key{KindProxyGroup, "", group})); err != nil {
			invalid = problemOf(gatewayv1.GatewayClassReasonInvalidParameters, "%s", verdict.Of(err).Message)
		}
	}
	status := newStatus(class)
	status.Conditions = []metav1.Condition{invalid.condition(accepted, "its Gateways are served by ProxyGroup "+cmp.Or(group, "that each names in an annotation"))}
	return status
}
