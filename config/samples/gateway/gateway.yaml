# Each replica of this group runs a router beside its proxy.
apiVersion: proxy.tailscale.com/v1alpha1
kind: ProxyGroup
metadata:
  name: gateway
spec:
  type: ingress
  router: {}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata:
  name: tailscale
spec:
  controllerName: ha-ingress.tailscale.com/gateway
  parametersRef:
    group: proxy.tailscale.com
    kind: ProxyGroup
    name: gateway
---
# One Tailscale Service, svc:corp, for any number of routes.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: corp
  annotations:
    tailscale.com/hostname: corp
spec:
  gatewayClassName: tailscale
  listeners:
  - name: https
    port: 443
    protocol: HTTPS
    hostname: "*.corp.example"
    tls:
      certificateRefs:
      - name: wildcard
