apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tailnet-operator-controller-manager
  namespace: tailnet-operator-system
  labels:
    app.kubernetes.io/name: tailnet-operator
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: tailnet-operator
      control-plane: controller-manager
