apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tailnet-operator-controller-manager
  namespace: tailnet-operator-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: tailnet-operator
      control-plane: controller-manager
