apiVersion: apps/v1
kind: Deployment
metadata:
  name: tailnet-operator-controller-manager
  namespace: tailnet-operator-system
spec:
  replicas: 2
  template:
    spec:
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: tailnet-operator
            control-plane: controller-manager
