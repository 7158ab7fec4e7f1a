# Bind this to whatever scrapes the operator's metrics.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tailnet-operator-metrics-reader
rules:
- nonResourceURLs: [/metrics]
  verbs: [get]
