apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tailnet-operator-tenant-edit
  labels:
    app.kubernetes.io/name: tailnet-operator
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
# Not the status, which holds the reservation of a hostname.
- apiGroups: [ha-ingress.tailscale.com]
  resources: [accesspolicies, tailscaleservices]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tailnet-operator-tenant-view
  labels:
    app.kubernetes.io/name: tailnet-operator
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
- apiGroups: [ha-ingress.tailscale.com]
  resources: [accesspolicies, tailscaleservices]
  verbs: [get, list, watch]
- apiGroups: [gateway.networking.k8s.io]
  resources: [gateways, grpcroutes, httproutes, listenersets, tcproutes, tlsroutes]
  verbs: [get, list, watch]
# Whoever could write a policy could lift their own limits.
- apiGroups: [proxy.tailscale.com, tailscale.com]
  resources: [proxygrouppolicies]
  verbs: [get, list, watch]
# The rest of what the plugin reads in a namespace, for a RoleBinding to this role alone.
- apiGroups: [""]
  resources: [events, pods, services]
  verbs: [get, list, watch]
- apiGroups: [networking.k8s.io]
  resources: [ingresses]
  verbs: [get, list, watch]
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [get, list, watch]
---
# ProxyGroups belong to no namespace, so this role needs a ClusterRoleBinding. It leaves out ProxyClasses, whose
# environment variables may be confidential, and Tailnets, whose status names other namespaces' objects.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tailnet-operator-tenant-groups
  labels:
    app.kubernetes.io/name: tailnet-operator
rules:
- apiGroups: [proxy.tailscale.com, tailscale.com]
  resources: [proxygroups]
  verbs: [get, list, watch]
- apiGroups: [gateway.networking.k8s.io]
  resources: [gatewayclasses]
  verbs: [get, list, watch]
- apiGroups: [networking.k8s.io]
  resources: [ingressclasses]
  verbs: [get, list, watch]
