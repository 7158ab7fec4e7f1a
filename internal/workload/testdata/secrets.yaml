apiVersion: v1
kind: Secret
metadata:
  annotations:
    proxy.tailscale.com/parent-name: web
    proxy.tailscale.com/parent-uid: uid
  labels:
    app.kubernetes.io/managed-by: tailnet-operator
    tailscale.com/managed: "true"
    tailscale.com/parent-resource: web
    tailscale.com/parent-resource-ns: shop
    tailscale.com/parent-resource-type: svc
    tailscale.com/secret-type: state
  name: ts-web-3f54c607-0
  namespace: tailscale
---
apiVersion: v1
kind: Secret
metadata:
  annotations:
    proxy.tailscale.com/parent-name: web
    proxy.tailscale.com/parent-uid: uid
  labels:
    app.kubernetes.io/managed-by: tailnet-operator
    tailscale.com/managed: "true"
    tailscale.com/parent-resource: web
    tailscale.com/parent-resource-ns: shop
    tailscale.com/parent-resource-type: svc
    tailscale.com/secret-type: config
  name: ts-web-3f54c607-0-config
  namespace: tailscale
