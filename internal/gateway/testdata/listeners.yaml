apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {namespace: edge, name: corp, annotations: {tailscale.com/hostname: corp}}
spec:
  gatewayClassName: tailscale
  allowedListeners: {namespaces: {from: Selector, selector: {matchLabels: {team: shop}}}}
  listeners:
  - {name: tailnet, port: 443, protocol: HTTPS, tls: {options: {tailscale.com/certificate: tailnet}}}
  - {name: damaged, port: 443, protocol: HTTPS, hostname: a.example, tls: {certificateRefs: [{name: damaged}]}}
  - {name: foreign, port: 443, protocol: HTTPS, hostname: b.example, tls: {certificateRefs: [{namespace: shop, name: own}]}}
  - {name: passthrough, port: 443, protocol: TLS, hostname: db.example, tls: {mode: Passthrough}, allowedRoutes: {namespaces: {from: All}}}
  - {name: tcp, port: 5432, protocol: TCP, allowedRoutes: {namespaces: {from: All}}}
  - {name: admin, port: 443, protocol: HTTPS, hostname: admin.example, tls: {certificateRefs: [{name: wildcard}]}}
  - {name: rival, port: 443, protocol: TLS, hostname: admin.example, tls: {mode: Passthrough}}
  - {name: udp, port: 53, protocol: UDP}
---
apiVersion: v1
kind: Secret
metadata: {namespace: tailscale, name: corp.tail.example}
---
apiVersion: v1
kind: Secret
metadata: {namespace: edge, name: damaged}
data: {tls.crt: eA==, tls.key: eA==}
---
apiVersion: v1
kind: Secret
metadata: {namespace: shop, name: own}
---
apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {team: shop}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {namespace: shop, name: extra}
spec:
  parentRef: {namespace: edge, name: corp}
  listeners:
  - {name: own, port: 443, protocol: HTTPS, hostname: shop.example, tls: {certificateRefs: [{name: own}]}}
  - {name: clash, port: 5432, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {namespace: blog, name: extra}
spec:
  parentRef: {namespace: edge, name: corp}
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: shop, name: web}
spec:
  parentRefs: [{kind: ListenerSet, name: extra}]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata: {namespace: shop, name: database}
spec:
  parentRefs: [{namespace: edge, name: corp}]
  hostnames: [db.example]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {namespace: shop, name: database}
spec:
  parentRefs: [{namespace: edge, name: corp}]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: groupless}
spec: {controllerName: ha-ingress.tailscale.com/gateway}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {namespace: edge, name: groupless}
spec: {gatewayClassName: groupless, listeners: [{name: http, port: 80, protocol: HTTP}]}
---
# Its listener is in conflict, and keeps its hostname from the listener for every host.
apiVersion: ha-ingress.tailscale.com/v1alpha1
kind: AccessPolicy
metadata: {namespace: edge, name: admin}
spec: {targetRefs: [{kind: Gateway, name: corp, sectionName: admin}], allow: [{users: ["*"]}]}
