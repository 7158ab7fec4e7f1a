// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package v1alpha1

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
)

// nolint:unused
// log is for logging in this package.
var proxyclasslog = logf.Log.WithName("proxyclass-resource")

// SetupProxyClassWebhookWithManager registers the webhook for ProxyClass in the manager.
func SetupProxyClassWebhookWithManager(mgr ctrl.Manager) error {
	return ctrl.NewWebhookManagedBy(mgr, &proxyv1alpha1.ProxyClass{}).
		WithValidator(&ProxyClassValidator{}).
		Complete()
}

// TODO(user): EDIT THIS FILE!  THIS IS SCAFFOLDING FOR YOU TO OWN!

// TODO(user): change verbs to "verbs=create;update;delete" if you want to enable deletion validation.
// NOTE: If you want to customise the 'path', use the flags '--defaulting-path' or '--validation-path'.
// +kubebuilder:webhook:path=/validate-proxy-tailscale-com-v1alpha1-proxyclass,mutating=false,failurePolicy=fail,sideEffects=None,groups=proxy.tailscale.com,resources=proxyclasses,verbs=create;update,versions=v1alpha1,name=vproxyclass-v1alpha1.kb.io,admissionReviewVersions=v1

// ProxyClassValidator struct is responsible for validating the ProxyClass resource
// when it is created, updated, or deleted.
//
// NOTE: The +kubebuilder:object:generate=false marker prevents controller-gen from generating DeepCopy methods,
// as this struct is used only for temporary operations and does not need to be deeply copied.
type ProxyClassValidator struct {
	// TODO(user): Add more fields as needed for validation
}

// ValidateCreate implements admission.Validator so a webhook will be registered for the type ProxyClass.
func (v *ProxyClassValidator) ValidateCreate(_ context.Context, obj *proxyv1alpha1.ProxyClass) (admission.Warnings, error) {
	proxyclasslog.Info("Validation for ProxyClass upon creation", "name", obj.GetName())

	// TODO(user): fill in your validation logic upon object creation.

	return nil, nil
}

// ValidateUpdate implements admission.Validator so a webhook will be registered for the type ProxyClass.
func (v *ProxyClassValidator) ValidateUpdate(_ context.Context, oldObj, newObj *proxyv1alpha1.ProxyClass) (admission.Warnings, error) {
	proxyclasslog.Info("Validation for ProxyClass upon update", "name", newObj.GetName())

	// TODO(user): fill in your validation logic upon object update.

	return nil, nil
}

// ValidateDelete implements admission.Validator so a webhook will be registered for the type ProxyClass.
func (v *ProxyClassValidator) ValidateDelete(_ context.Context, obj *proxyv1alpha1.ProxyClass) (admission.Warnings, error) {
	proxyclasslog.Info("Validation for ProxyClass upon deletion", "name", obj.GetName())

	// TODO(user): fill in your validation logic upon object deletion.

	return nil, nil
}
