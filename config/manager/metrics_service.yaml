apiVersion: v1
kind: Service
metadata:
  name: tailnet-operator-metrics-service
  namespace: tailnet-operator-system
spec:
  selector:
    app.kubernetes.io/name: tailnet-operator
    control-plane: controller-manager
  ports:
  - {name: metrics, port: 8443, protocol: TCP, targetPort: metrics}
