apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: shop
spec:
  parentRefs:
  - name: corp
  hostnames: [shop.corp.example]
  rules:
  - name: admin
    matches:
    - path: {type: PathPrefix, value: /admin}
    backendRefs:
    - {name: hello, port: 80}
  - backendRefs:
    - {name: hello, port: 80}
