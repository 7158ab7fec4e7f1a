apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: corp}
spec:
  controller: tailscale.com/ts-ingress
  parameters: {apiGroup: gateway.networking.k8s.io, kind: Gateway, scope: Namespace, namespace: edge, name: corp}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {namespace: shop, name: web, annotations: {nginx.ingress.kubernetes.io/proxy-body-size: 1m, nginx.ingress.kubernetes.io/affinity: cookie}}
spec:
  ingressClassName: corp
  tls: [{hosts: [shop.corp.example], secretName: own}]
  rules:
  - host: shop.corp.example
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
  - host: "*.shop.example"
    http: {paths: [{path: /exact, pathType: Exact, backend: {service: {name: web, port: {name: http}}}}]}
---
apiVersion: v1
kind: Secret
metadata: {namespace: shop, name: own}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {namespace: shop, name: canary, annotations: {nginx.ingress.kubernetes.io/canary: "true", nginx.ingress.kubernetes.io/canary-weight: "10"}}
spec:
  ingressClassName: corp
  rules:
  - host: shop.corp.example
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: next, port: {number: 80}}}}]}
---
apiVersion: v1
kind: Service
metadata: {namespace: shop, name: next}
spec: {clusterIP: None, ports: [{port: 80, protocol: TCP}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {namespace: shop, name: rewrite, annotations: {kubernetes.io/ingress.class: corp, nginx.ingress.kubernetes.io/rewrite-target: /$2}}
spec:
  rules:
  - host: api.example
    http: {paths: [{path: "/v1(/|$)(.*)", pathType: ImplementationSpecific, backend: {service: {name: web, port: {number: 80}}}}]}
---
# Its path answers 403, so that the Ingress above does not serve it.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {namespace: shop, name: restricted, annotations: {nginx.ingress.kubernetes.io/auth-url: "https://sso.example"}}
spec:
  ingressClassName: corp
  rules:
  - host: api.example
    http: {paths: [{path: /v1/admin, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
---
apiVersion: ha-ingress.tailscale.com/v1alpha1
kind: AccessPolicy
metadata: {namespace: shop, name: rewrite}
spec: {targetRefs: [{kind: Ingress, name: rewrite}], allow: [{tags: [tag:ci]}]}
