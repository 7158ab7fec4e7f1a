apiVersion: proxy.tailscale.com/v1alpha1
kind: ProxyGroupPolicy
metadata: {namespace: shop, name: limits}
spec: {ingress: [gateway], hostnames: ["shop.corp.example"], maxRoutes: 1}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: shop, name: web}
spec:
  parentRefs: [{namespace: edge, name: corp, sectionName: https}]
  hostnames: [shop.corp.example, bank.corp.example]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: shop, name: second}
spec:
  parentRefs: [{namespace: edge, name: corp, sectionName: https}]
  hostnames: [shop.corp.example]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: shop, name: every-host}
spec:
  parentRefs: [{namespace: edge, name: corp, sectionName: http}]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: proxy.tailscale.com/v1alpha1
kind: ProxyGroupPolicy
metadata: {namespace: blog, name: limits}
spec: {ingress: [another]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: blog, name: web}
spec:
  parentRefs: [{namespace: edge, name: corp}]
  hostnames: [blog.corp.example]
---
# Its route is past the limit, and leaves a stub.
apiVersion: ha-ingress.tailscale.com/v1alpha1
kind: AccessPolicy
metadata: {namespace: shop, name: second}
spec: {targetRefs: [{kind: HTTPRoute, name: second}], allow: [{users: ["*"]}]}
