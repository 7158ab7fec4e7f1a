apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: shop, name: web}
spec:
  parentRefs: [{namespace: edge, name: corp}]
  hostnames: [shop.corp.example, shop.example]
  rules:
  - matches: [{path: {type: Exact, value: /old}, method: GET, headers: [{name: x-beta, value: "1"}]}]
    filters: [{type: RequestRedirect, requestRedirect: {statusCode: 301, path: {type: ReplaceFullPath, replaceFullPath: /new}}}]
  - matches: [{path: {type: PathPrefix, value: /api}}]
    filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /}}}]
    timeouts: {request: 10s}
    backendRefs: [{name: web, port: 80, weight: 9}, {name: missing, port: 80, weight: 1}]
---
# The rule with a filter that is not supported keeps its requests, and fails them.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: shop, name: partly}
spec:
  parentRefs: [{namespace: edge, name: corp, sectionName: http}]
  rules:
  - matches: [{path: {type: PathPrefix, value: /auth}}]
    filters: [{type: ExtensionRef, extensionRef: {group: example.com, kind: Auth, name: sso}}]
    backendRefs: [{name: web, port: 80}]
  - matches: [{path: {type: RegularExpression, value: "/(unclosed"}}]
    backendRefs: [{name: web, port: 80}]
  - backendRefs: [{name: web, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {namespace: shop, name: orders}
spec:
  parentRefs: [{namespace: edge, name: corp, sectionName: https}]
  hostnames: [orders.corp.example]
  rules:
  - matches: [{method: {service: shop.Orders, method: Delete}}, {method: {service: shop.Health}}]
    backendRefs: [{name: web, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: shop, name: wrong-host}
spec:
  parentRefs: [{namespace: edge, name: corp, sectionName: https}]
  hostnames: [shop.example]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {namespace: shop, name: wrong-kind}
spec:
  parentRefs: [{namespace: edge, name: corp}]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: other}
spec: {controllerName: example.com/other}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {namespace: shop, name: theirs}
spec: {gatewayClassName: other, listeners: [{name: http, port: 80, protocol: HTTP}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: shop, name: theirs}
spec:
  parentRefs: [{name: theirs}]
  rules: [{backendRefs: [{name: web, port: 80}]}]
