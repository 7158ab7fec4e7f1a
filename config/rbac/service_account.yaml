apiVersion: v1
kind: ServiceAccount
metadata:
  name: tailnet-operator-controller-manager
  namespace: tailnet-operator-system
