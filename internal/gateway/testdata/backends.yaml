apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: blog, name: granted}
spec:
  parentRefs: [{namespace: edge, name: corp, sectionName: http}]
  rules: [{backendRefs: [{namespace: shop, name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: wiki, name: ungranted}
spec:
  parentRefs: [{namespace: edge, name: corp, sectionName: http}]
  rules: [{backendRefs: [{namespace: shop, name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: ReferenceGrant
metadata: {namespace: shop, name: blog}
spec:
  from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: blog}]
  to: [{group: "", kind: Service}]
---
# With no ready endpoint, one that is stopping serves.
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {namespace: shop, name: web-1, labels: {kubernetes.io/service-name: web}}
addressType: IPv4
ports: [{name: http, port: 8080}]
endpoints: [{addresses: [10.0.0.2], conditions: {ready: false, serving: true}}]
---
apiVersion: v1
kind: Service
metadata: {namespace: edge, name: outside}
spec: {type: ExternalName, externalName: api.example.com, ports: [{port: 443, protocol: TCP}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: edge, name: outside}
spec:
  parentRefs: [{namespace: edge, name: corp, sectionName: http}]
  rules: [{backendRefs: [{name: outside, port: 443}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {namespace: edge, name: outside}
spec:
  targetRefs: [{group: "", kind: Service, name: outside}]
  validation: {hostname: api.example.com, wellKnownCACertificates: System}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {namespace: shop, name: web}
spec:
  targetRefs: [{group: "", kind: Service, name: web}]
  validation: {hostname: web.shop, caCertificateRefs: [{group: "", kind: ConfigMap, name: missing}]}
---
apiVersion: v1
kind: Service
metadata: {namespace: wiki, name: alias}
spec: {type: ExternalName, externalName: web.shop.svc.cluster.local, ports: [{port: 80, protocol: TCP}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: wiki, name: alias}
spec:
  parentRefs: [{namespace: edge, name: corp, sectionName: http}]
  rules: [{backendRefs: [{name: alias, port: 80}]}]
