# Has cert-manager issue the webhook's certificate and publish its CA, in place of the operator.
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
