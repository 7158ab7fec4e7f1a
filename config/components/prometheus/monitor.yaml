apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: tailnet-operator
  namespace: tailnet-operator-system
  labels:
    app.kubernetes.io/name: tailnet-operator
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: tailnet-operator
  endpoints:
  - port: metrics
    scheme: https
    authorization:
      credentials: {name: tailnet-operator-metrics-reader, key: token}
    # The certificate is self-signed and not verified, so the token belongs to a ServiceAccount that can
    # only read metrics.
    tlsConfig:
      insecureSkipVerify: true
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tailnet-operator-metrics-reader
  namespace: tailnet-operator-system
  labels:
    app.kubernetes.io/name: tailnet-operator
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: tailnet-operator-metrics-reader
  namespace: tailnet-operator-system
  labels:
    app.kubernetes.io/name: tailnet-operator
  annotations:
    kubernetes.io/service-account.name: tailnet-operator-metrics-reader
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tailnet-operator-metrics-reader
  labels:
    app.kubernetes.io/name: tailnet-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tailnet-operator-metrics-reader}
subjects:
- {kind: ServiceAccount, namespace: tailnet-operator-system, name: tailnet-operator-metrics-reader}
