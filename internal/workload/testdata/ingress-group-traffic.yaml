metadata:
  annotations:
    proxy.tailscale.com/parent-name: edge
  labels:
    app.kubernetes.io/managed-by: tailnet-operator
    tailscale.com/managed: "true"
    tailscale.com/parent-resource: edge
    tailscale.com/parent-resource-type: proxygroup
    tailscale.com/proxy-group: edge
  name: edge-ingress-config
  namespace: tailscale
---
data:
  tls.crt: ""
  tls.key: ""
metadata:
  annotations:
    proxy.tailscale.com/parent-name: edge
  labels:
    app.kubernetes.io/managed-by: tailnet-operator
    tailscale.com/domain: shop.example.ts.net
    tailscale.com/managed: "true"
    tailscale.com/parent-resource: edge
    tailscale.com/parent-resource-type: proxygroup
    tailscale.com/proxy-group: edge
    tailscale.com/secret-type: certs
  name: shop.example.ts.net
  namespace: tailscale
type: kubernetes.io/tls
---
metadata:
  annotations:
    proxy.tailscale.com/parent-name: edge
  labels:
    app.kubernetes.io/managed-by: tailnet-operator
    tailscale.com/managed: "true"
    tailscale.com/parent-resource: edge
    tailscale.com/parent-resource-type: proxygroup
    tailscale.com/proxy-group: edge
  name: edge.certificates
  namespace: tailscale
rules:
- apiGroups:
  - ""
  resourceNames:
  - shop.example.ts.net
  resources:
  - secrets
  verbs:
  - get
  - patch
  - update
---
metadata:
  annotations:
    proxy.tailscale.com/parent-name: edge
  labels:
    app.kubernetes.io/managed-by: tailnet-operator
    tailscale.com/managed: "true"
    tailscale.com/parent-resource: edge
    tailscale.com/parent-resource-type: proxygroup
    tailscale.com/proxy-group: edge
  name: edge.certificates
  namespace: tailscale
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: edge.certificates
subjects:
- kind: ServiceAccount
  name: edge
  namespace: tailscale
