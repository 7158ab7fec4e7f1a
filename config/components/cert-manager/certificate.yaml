apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: tailnet-operator-self-signed
  namespace: tailnet-operator-system
  labels:
    app.kubernetes.io/name: tailnet-operator
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: tailnet-operator-webhook
  namespace: tailnet-operator-system
  labels:
    app.kubernetes.io/name: tailnet-operator
spec:
  issuerRef: {kind: Issuer, name: tailnet-operator-self-signed}
  dnsNames: [tailnet-operator-webhook-service.tailnet-operator-system.svc]
  secretName: tailnet-operator-webhook-tls
