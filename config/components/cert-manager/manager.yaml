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
        volumeMounts:
        - {name: webhook-certificate, mountPath: /etc/webhook, readOnly: true}
      volumes:
      - name: webhook-certificate
        secret: {secretName: tailnet-operator-webhook-tls}
