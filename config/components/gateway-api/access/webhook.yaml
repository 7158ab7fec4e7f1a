# The operator's webhook sees only the Ingresses that mention Tailscale. One on a Gateway need not, and its annotations for
# ingress-nginx may deserve a warning at apply.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: tailnet-operator-validating-webhook-configuration
webhooks:
- name: nginx-ingress.proxy.tailscale.com
  admissionReviewVersions: [v1]
  clientConfig:
    service:
      name: tailnet-operator-webhook-service
      namespace: tailnet-operator-system
      path: /validate-networking-k8s-io-v1-ingress
  failurePolicy: Ignore
  sideEffects: None
  timeoutSeconds: 2
  rules:
  - {apiGroups: [networking.k8s.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [ingresses]}
  matchConditions:
  - name: has-nginx-annotation
    expression: object.metadata.?annotations.orValue({}).exists(key, key.contains('ingress.kubernetes.io/'))
