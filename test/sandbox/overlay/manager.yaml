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
        imagePullPolicy: Always
        env:
        - name: OPERATOR_LOGIN_SERVER
          value: http://10.200.0.1:8080
