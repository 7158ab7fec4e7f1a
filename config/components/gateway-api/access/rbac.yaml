apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tailnet-operator-gateway-api
  labels:
    app.kubernetes.io/name: tailnet-operator
rules:
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames:
  - backendtlspolicies.gateway.networking.k8s.io
  - gatewayclasses.gateway.networking.k8s.io
  - gateways.gateway.networking.k8s.io
  - grpcroutes.gateway.networking.k8s.io
  - httproutes.gateway.networking.k8s.io
  - listenersets.gateway.networking.k8s.io
  - referencegrants.gateway.networking.k8s.io
  - tcproutes.gateway.networking.k8s.io
  - tlsroutes.gateway.networking.k8s.io
  verbs: [list, watch]
- apiGroups: [gateway.networking.k8s.io]
  resources: [backendtlspolicies, gatewayclasses, gateways, grpcroutes, httproutes, listenersets, referencegrants, tcproutes, tlsroutes]
  verbs: [list, watch]
# For the finalizer.
- apiGroups: [gateway.networking.k8s.io]
  resources: [gateways]
  verbs: [get, patch]
- apiGroups: [gateway.networking.k8s.io]
  resources:
  - backendtlspolicies/status
  - gatewayclasses/status
  - gateways/status
  - grpcroutes/status
  - httproutes/status
  - listenersets/status
  - tcproutes/status
  - tlsroutes/status
  verbs: [patch]
# Certificates and CA bundles. The operator watches their names, and gets only those that something refers to.
- apiGroups: [""]
  resources: [configmaps, secrets]
  verbs: [get, list, watch]
# A listener can select namespaces by their labels.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tailnet-operator-gateway-api
  labels:
    app.kubernetes.io/name: tailnet-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: tailnet-operator-gateway-api
subjects:
- kind: ServiceAccount
  name: tailnet-operator-controller-manager
  namespace: tailnet-operator-system
