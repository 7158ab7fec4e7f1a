// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
	"github.com/tailnet-operator/tailnet-operator/internal/tenancy"
)

const (
	// maxCertificate and maxTrust limit the PEM of a chain with its key, and of a set of CA certificates.
	maxCertificate = 64 << 10
	maxTrust       = 256 << 10
	keyCA          = "ca.crt"
)

// namespaceOr returns the namespace of a reference, which defaults to that of the object that has it.
func namespaceOr(namespace *gatewayv1.Namespace, from Key) string {
	return string(ptr.Deref(namespace, gatewayv1.Namespace(from.Namespace)))
}

// permission returns a problem unless an object may refer to one of the core API group.
func (r *reader) permission(from, to Key) problem {
	if from.Namespace == to.Namespace {
		return problem{}
	}
	for grant := range each[*gatewayv1.ReferenceGrant](r, Key{KindReferenceGrant, to.Namespace, ""}) {
		if slices.Contains(grant.Spec.From, gatewayv1.ReferenceGrantFrom{
			Group: gatewayv1.GroupName, Kind: gatewayv1.Kind(from.Kind), Namespace: gatewayv1.Namespace(from.Namespace),
		}) && slices.ContainsFunc(grant.Spec.To, func(allowed gatewayv1.ReferenceGrantTo) bool {
			return allowed.Group == "" && Kind(allowed.Kind) == to.Kind && (allowed.Name == nil || string(*allowed.Name) == to.Name)
		}) {
			return problem{}
		}
	}
	return problemOf(gatewayv1.RouteReasonRefNotPermitted, "%s is in another namespace; create a ReferenceGrant there, from the kind %s in namespace %q",
		to.Describe(), from.Kind, from.Namespace)
}

// certificate resolves a reference to a TLS Secret. reason is that of any problem but a missing permission.
func (r *reader) certificate(from Key, ref gatewayv1.SecretObjectReference, reason string) (*routetable.Line, problem) {
	to := Key{ptr.Deref((*Kind)(ref.Kind), KindSecret), namespaceOr(ref.Namespace, from), string(ref.Name)}
	if to.Kind != KindSecret || ptr.Deref(ref.Group, "") != "" {
		return nil, problemOf(reason, "the certificate %q must be a Secret, of the core API group", ref.Name)
	}
	if refused := r.permission(from, to); refused.exists() {
		return nil, refused
	}
	line, err := r.keyPair(to)
	if err != nil {
		return nil, problemOf(reason, "%v", err)
	}
	return line, problem{}
}

// keyPair returns the entry for a TLS Secret.
func (r *reader) keyPair(key Key) (*routetable.Line, error) {
	secret := get[*corev1.Secret](r, key)
	if secret == nil {
		return nil, fmt.Errorf("%s does not exist; create it, or wait for cert-manager to issue it", key.Describe())
	}
	chain, private := secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey]
	if len(chain)+len(private) > maxCertificate {
		return nil, fmt.Errorf("the certificate in %s is larger than %d KiB; shorten its chain", key.Describe(), maxCertificate>>10)
	}
	// The error of crypto/tls quotes nothing of the key.
	if _, err := tls.X509KeyPair(chain, private); err != nil {
		return nil, fmt.Errorf("%s needs a certificate in %s and its key in %s: %w", key.Describe(), corev1.TLSCertKey, corev1.TLSPrivateKeyKey, err)
	}
	return routetable.Entry{Name: key.String(), Certificate: &routetable.Certificate{Chain: string(chain), Key: string(private)}}.Encode(), nil
}

// trust returns the CA certificates of the valid ones among refs, and the problem of the first that is not.
func (r *reader) trust(from Key, refs []gatewayv1.ObjectReference, wrongKind string) (pem string, first problem) {
	for _, ref := range refs {
		to := Key{Kind(ref.Kind), namespaceOr(ref.Namespace, from), string(ref.Name)}
		var found string
		invalid := problemOf(wrongKind, "the CA certificate %q must be a ConfigMap or a Secret, of the core API group", ref.Name)
		if ref.Group == "" && (to.Kind == KindConfigMap || to.Kind == KindSecret) {
			found, invalid = r.authorities(from, to, maxTrust-len(pem))
		}
		if pem += found; !first.exists() {
			first = invalid
		}
	}
	return pem, first
}

func (r *reader) authorities(from, to Key, room int) (string, problem) {
	if refused := r.permission(from, to); refused.exists() {
		return "", refused
	}
	var pem string
	switch holder := get[client.Object](r, to).(type) {
	case *corev1.ConfigMap:
		pem = holder.Data[keyCA]
	case *corev1.Secret:
		pem = string(holder.Data[keyCA])
	}
	switch reason := gatewayv1.ListenerReasonInvalidCACertificateRef; {
	case len(pem) > room:
		return "", problemOf(reason, "with %s, the CA certificates pass %d KiB; list only those that are needed", to.Describe(), maxTrust>>10)
	case !x509.NewCertPool().AppendCertsFromPEM([]byte(pem)):
		return "", problemOf(reason, "%s does not exist, or has no PEM certificate in its key %s", to.Describe(), keyCA)
	}
	return pem + "\n", problem{}
}

// selects reports whether an object in the namespace home admits one from another namespace.
func (r *reader) selects(from gatewayv1.FromNamespaces, selector *metav1.LabelSelector, home, namespace string) bool {
	switch from {
	case gatewayv1.NamespacesFromAll:
		return true
	case gatewayv1.NamespacesFromSame:
		return home == namespace
	case gatewayv1.NamespacesFromSelector:
		parsed, err := metav1.LabelSelectorAsSelector(selector)
		labelled := get[client.Object](r, Key{KindNamespace, "", namespace})
		return err == nil && labelled != nil && parsed.Matches(labels.Set(labelled.GetLabels()))
	}
	return false
}

// limits returns what the ProxyGroupPolicies of a namespace allow.
func (r *reader) limits(namespace string) tenancy.Limits {
	return tenancy.LimitsOf(slices.Collect(each[*proxyv1alpha1.ProxyGroupPolicy](r, Key{KindProxyGroupPolicy, namespace, ""})))
}
