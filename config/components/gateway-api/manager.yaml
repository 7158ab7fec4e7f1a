apiVersion: apps/v1
kind: Deployment
metadata:
  name: tailnet-operator-controller-manager
  namespace: tailnet-operator-system
spec:
  template:
    spec:
      containers:
      - name: manager
        env:
        - name: OPERATOR_GATEWAY_API
          value: "true"
