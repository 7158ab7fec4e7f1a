apiVersion: proxy.tailscale.com/v1alpha1
kind: ProxyGroup
metadata:
  name: conformance
spec:
  type: ingress
  router: {}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata:
  name: conformance
spec:
  controllerName: ha-ingress.tailscale.com/gateway
  parametersRef:
    group: proxy.tailscale.com
    kind: ProxyGroup
    name: conformance
