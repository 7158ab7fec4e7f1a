metadata:
  annotations:
    proxy.tailscale.com/group: out
    proxy.tailscale.com/parent-name: out
  labels:
    app.kubernetes.io/managed-by: tailnet-operator
    tailscale.com/managed: "true"
    tailscale.com/parent-resource: out
    tailscale.com/parent-resource-type: proxygroup
    tailscale.com/proxy-group: out
  name: ts-out-health-ba4f83b1
  namespace: tailscale
spec:
  ipFamilyPolicy: PreferDualStack
  ports:
  - name: tcp-9002
    port: 9002
    protocol: TCP
    targetPort: 9002
status:
  loadBalancer: {}
---
metadata:
  annotations:
    proxy.tailscale.com/group: out
    proxy.tailscale.com/parent-name: db
  labels:
    app.kubernetes.io/managed-by: tailnet-operator
    tailscale.com/managed: "true"
    tailscale.com/parent-resource: db
    tailscale.com/parent-resource-ns: shop
    tailscale.com/parent-resource-type: svc
    tailscale.com/proxy-group: out
    tailscale.com/svc-type: egress
  name: ts-db-d087ea36
  namespace: tailscale
spec:
  ipFamilies:
  - IPv6
  ipFamilyPolicy: SingleStack
  ports:
  - name: udp-53
    port: 53
    protocol: UDP
    targetPort: 53
status:
  loadBalancer: {}
---
addressType: IPv6
endpoints:
- addresses:
  - fd00::2
  conditions:
    ready: true
  targetRef:
    kind: Pod
    name: out-0
    namespace: tailscale
    uid: uid
metadata:
  annotations:
    proxy.tailscale.com/group: out
    proxy.tailscale.com/parent-name: db
  labels:
    app.kubernetes.io/managed-by: tailnet-operator
    endpointslice.kubernetes.io/managed-by: tailnet-operator
    kubernetes.io/service-name: ts-db-d087ea36
    tailscale.com/managed: "true"
    tailscale.com/parent-resource: db
    tailscale.com/parent-resource-ns: shop
    tailscale.com/parent-resource-type: svc
    tailscale.com/proxy-group: out
    tailscale.com/svc-type: egress
  name: ts-db-d087ea36-762069bc-ipv6
  namespace: tailscale
ports:
- name: udp-53
  port: 10000
  protocol: UDP
