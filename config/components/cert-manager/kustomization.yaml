# cert-manager, instead of the operator, issues the webhook's certificate and injects its CA
# bundle.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- certificate.yaml
patches:
- path: manager.yaml
- target: {kind: Deployment, name: tailnet-operator-controller-manager}
  patch: |
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --webhook-cert-path=/etc/webhook}
- patch: |
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata:
      name: tailnet-operator-validating-webhook-configuration
      annotations:
        cert-manager.io/inject-ca-from: tailnet-operator-system/tailnet-operator-webhook
