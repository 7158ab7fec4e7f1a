apiVersion: ha-ingress.tailscale.com/v1alpha1
kind: AccessPolicy
metadata: {namespace: edge, name: staff}
spec:
  targetRefs: [{kind: Gateway, name: corp, sectionName: https}]
  allow: [{users: ["*@Corp.example"]}, {tags: [tag:ci]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: shop, name: web}
spec:
  parentRefs: [{namespace: edge, name: corp}]
  hostnames: [shop.corp.example]
  rules:
  - {name: admin, matches: [{path: {type: PathPrefix, value: /admin}}], backendRefs: [{name: web, port: 80}]}
  - {backendRefs: [{name: web, port: 80}]}
---
apiVersion: ha-ingress.tailscale.com/v1alpha1
kind: AccessPolicy
metadata: {namespace: shop, name: admin}
spec:
  targetRefs: [{kind: HTTPRoute, name: web, sectionName: admin}, {kind: HTTPRoute, name: renamed, sectionName: admin}]
  allow: [{capability: {name: corp.example/cap/shop, match: {role: sre}}}]
  forwardCapabilities: [corp.example/cap/shop]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: shop, name: renamed}
spec:
  parentRefs: [{namespace: edge, name: corp, sectionName: http}]
  rules: [{name: administration, backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: shop, name: partly}
spec:
  parentRefs: [{namespace: edge, name: corp, sectionName: http}, {name: theirs}]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: ha-ingress.tailscale.com/v1alpha1
kind: AccessPolicy
metadata: {namespace: shop, name: partly}
spec: {targetRefs: [{kind: HTTPRoute, name: partly}], allow: [{users: ["*"]}]}
---
apiVersion: ha-ingress.tailscale.com/v1alpha1
kind: AccessPolicy
metadata: {namespace: shop, name: invalid}
spec: {targetRefs: [{kind: HTTPRoute, name: partly}], allow: [{users: ["group:sre"]}, {tags: [tag:ci]}]}
---
apiVersion: ha-ingress.tailscale.com/v1alpha1
kind: AccessPolicy
metadata: {namespace: shop, name: early}
spec: {targetRefs: [{kind: HTTPRoute, name: later}], allow: [{users: ["*"]}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {namespace: shop, name: plain}
spec: {ingressClassName: tailscale}
---
apiVersion: ha-ingress.tailscale.com/v1alpha1
kind: AccessPolicy
metadata: {namespace: shop, name: plain}
spec: {targetRefs: [{kind: Ingress, name: plain}], allow: [{users: ["*"]}]}
---
# The pattern is not RE2. The rule keeps all of /reports, which the open rule of shop/web would otherwise serve.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: shop, name: reports}
spec:
  parentRefs: [{namespace: edge, name: corp, sectionName: http}]
  hostnames: [shop.corp.example]
  rules: [{matches: [{path: {type: RegularExpression, value: "/reports/(?!public|health).*"}}], backendRefs: [{name: web, port: 80}]}]
---
apiVersion: ha-ingress.tailscale.com/v1alpha1
kind: AccessPolicy
metadata: {namespace: shop, name: reports}
spec: {targetRefs: [{kind: HTTPRoute, name: reports}], allow: [{users: ["*"]}]}
