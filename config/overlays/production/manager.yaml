apiVersion: apps/v1
kind: Deployment
metadata:
  name: tailnet-operator-controller-manager
  namespace: tailnet-operator-system
spec:
  template:
    spec:
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: DoNotSchedule
        labelSelector: &manager
          matchLabels:
            app.kubernetes.io/name: tailnet-operator
            control-plane: controller-manager
      - topologyKey: topology.kubernetes.io/zone
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector: *manager
