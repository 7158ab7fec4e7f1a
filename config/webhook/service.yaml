apiVersion: v1
kind: Service
metadata:
  name: tailnet-operator-webhook-service
  namespace: tailnet-operator-system
spec:
  selector:
    app.kubernetes.io/name: tailnet-operator
    control-plane: controller-manager
  ports:
  - {name: https, port: 443, protocol: TCP, targetPort: webhook}
