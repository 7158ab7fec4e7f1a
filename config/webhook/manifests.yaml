---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: tailnet-operator-validating-webhook-configuration
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: tailnet-operator-webhook-service
      namespace: tailnet-operator-system
      path: /validate-ha-ingress-tailscale-com-v1alpha1-accesspolicy
  failurePolicy: Ignore
  name: accesspolicy.ha-ingress.tailscale.com
  rules:
  - apiGroups:
    - ha-ingress.tailscale.com
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - accesspolicies
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: tailnet-operator-webhook-service
      namespace: tailnet-operator-system
      path: /validate-proxy-tailscale-com-v1alpha1-connector
  failurePolicy: Fail
  name: connector.proxy.tailscale.com
  rules:
  - apiGroups:
    - proxy.tailscale.com
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - connectors
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: tailnet-operator-webhook-service
      namespace: tailnet-operator-system
      path: /validate-tailscale-com-v1alpha1-connector
  failurePolicy: Fail
  name: connector.tailscale.com
  rules:
  - apiGroups:
    - tailscale.com
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - connectors
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: tailnet-operator-webhook-service
      namespace: tailnet-operator-system
      path: /validate-dns-tailscale-com-v1alpha1-dnsconfig
  failurePolicy: Fail
  name: dnsconfig.dns.tailscale.com
  rules:
  - apiGroups:
    - dns.tailscale.com
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - dnsconfigs
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: tailnet-operator-webhook-service
      namespace: tailnet-operator-system
      path: /validate-tailscale-com-v1alpha1-dnsconfig
  failurePolicy: Fail
  name: dnsconfig.tailscale.com
  rules:
  - apiGroups:
    - tailscale.com
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - dnsconfigs
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: tailnet-operator-webhook-service
      namespace: tailnet-operator-system
      path: /validate-networking-k8s-io-v1-ingress
  failurePolicy: Ignore
  name: ingress.proxy.tailscale.com
  rules:
  - apiGroups:
    - networking.k8s.io
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - ingresses
  sideEffects: None
  timeoutSeconds: 2
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: tailnet-operator-webhook-service
      namespace: tailnet-operator-system
      path: /validate-networking-k8s-io-v1-ingressclass
  failurePolicy: Ignore
  name: ingressclass.proxy.tailscale.com
  rules:
  - apiGroups:
    - networking.k8s.io
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - ingressclasses
  sideEffects: None
  timeoutSeconds: 2
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: tailnet-operator-webhook-service
      namespace: tailnet-operator-system
      path: /validate-proxy-tailscale-com-v1alpha1-peerrelay
  failurePolicy: Fail
  name: peerrelay.proxy.tailscale.com
  rules:
  - apiGroups:
    - proxy.tailscale.com
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - peerrelays
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: tailnet-operator-webhook-service
      namespace: tailnet-operator-system
      path: /validate-tailscale-com-v1alpha1-peerrelay
  failurePolicy: Fail
  name: peerrelay.tailscale.com
  rules:
  - apiGroups:
    - tailscale.com
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - peerrelays
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: tailnet-operator-webhook-service
      namespace: tailnet-operator-system
      path: /validate-proxy-tailscale-com-v1alpha1-proxyclass
  failurePolicy: Fail
  name: proxyclass.proxy.tailscale.com
  rules:
  - apiGroups:
    - proxy.tailscale.com
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - proxyclasses
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: tailnet-operator-webhook-service
      namespace: tailnet-operator-system
      path: /validate-tailscale-com-v1alpha1-proxyclass
  failurePolicy: Fail
  name: proxyclass.tailscale.com
  rules:
  - apiGroups:
    - tailscale.com
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - proxyclasses
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: tailnet-operator-webhook-service
      namespace: tailnet-operator-system
      path: /validate-proxy-tailscale-com-v1alpha1-proxygroup
  failurePolicy: Fail
  name: proxygroup.proxy.tailscale.com
  rules:
  - apiGroups:
    - proxy.tailscale.com
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - proxygroups
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: tailnet-operator-webhook-service
      namespace: tailnet-operator-system
      path: /validate-tailscale-com-v1alpha1-proxygroup
  failurePolicy: Fail
  name: proxygroup.tailscale.com
  rules:
  - apiGroups:
    - tailscale.com
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - proxygroups
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: tailnet-operator-webhook-service
      namespace: tailnet-operator-system
      path: /validate-proxy-tailscale-com-v1alpha1-recorder
  failurePolicy: Fail
  name: recorder.proxy.tailscale.com
  rules:
  - apiGroups:
    - proxy.tailscale.com
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - recorders
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: tailnet-operator-webhook-service
      namespace: tailnet-operator-system
      path: /validate-tailscale-com-v1alpha1-recorder
  failurePolicy: Fail
  name: recorder.tailscale.com
  rules:
  - apiGroups:
    - tailscale.com
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - recorders
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: tailnet-operator-webhook-service
      namespace: tailnet-operator-system
      path: /validate--v1-service
  failurePolicy: Ignore
  name: service.proxy.tailscale.com
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - services
  sideEffects: None
  timeoutSeconds: 2
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: tailnet-operator-webhook-service
      namespace: tailnet-operator-system
      path: /validate-proxy-tailscale-com-v1alpha1-tailnet
  failurePolicy: Fail
  name: tailnet.proxy.tailscale.com
  rules:
  - apiGroups:
    - proxy.tailscale.com
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - tailnets
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: tailnet-operator-webhook-service
      namespace: tailnet-operator-system
      path: /validate-tailscale-com-v1alpha1-tailnet
  failurePolicy: Fail
  name: tailnet.tailscale.com
  rules:
  - apiGroups:
    - tailscale.com
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - tailnets
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: tailnet-operator-webhook-service
      namespace: tailnet-operator-system
      path: /validate-ha-ingress-tailscale-com-v1alpha1-tailscaleservice
  failurePolicy: Fail
  name: tailscaleservice.ha-ingress.tailscale.com
  rules:
  - apiGroups:
    - ha-ingress.tailscale.com
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - tailscaleservices
  sideEffects: None
