---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tailnet-operator-manager-role
rules:
- apiGroups:
  - ""
  resourceNames:
  - kube-system
  resources:
  - namespaces
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - services
  verbs:
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - services/status
  verbs:
  - patch
- apiGroups:
  - admissionregistration.k8s.io
  resourceNames:
  - tailnet-operator-tenancy
  resources:
  - validatingadmissionpolicies
  - validatingadmissionpolicybindings
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - admissionregistration.k8s.io
  resourceNames:
  - tailnet-operator-validating-webhook-configuration
  resources:
  - validatingwebhookconfigurations
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - connectors.tailscale.com
  - dnsconfigs.tailscale.com
  - peerrelays.tailscale.com
  - proxyclasses.tailscale.com
  - proxygrouppolicies.tailscale.com
  - proxygroups.tailscale.com
  - recorders.tailscale.com
  - tailnets.tailscale.com
  resources:
  - customresourcedefinitions
  verbs:
  - list
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - servicemonitors.monitoring.coreos.com
  resources:
  - customresourcedefinitions
  verbs:
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - list
  - watch
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
- apiGroups:
  - discovery.k8s.io
  resources:
  - endpointslices
  verbs:
  - list
  - watch
- apiGroups:
  - dns.tailscale.com
  resources:
  - dnsconfigs
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - dns.tailscale.com
  resources:
  - dnsconfigs/status
  verbs:
  - patch
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - get
  - patch
- apiGroups:
  - ha-ingress.tailscale.com
  resources:
  - accesspolicies
  verbs:
  - delete
  - get
  - list
  - watch
- apiGroups:
  - ha-ingress.tailscale.com
  resources:
  - accesspolicies/status
  - tailscaleservices/status
  verbs:
  - patch
- apiGroups:
  - ha-ingress.tailscale.com
  resources:
  - tailscaleservices
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - networking.k8s.io
  resources:
  - ingressclasses
  verbs:
  - list
  - watch
- apiGroups:
  - networking.k8s.io
  resources:
  - ingresses
  verbs:
  - list
  - patch
  - watch
- apiGroups:
  - networking.k8s.io
  resources:
  - ingresses/status
  verbs:
  - patch
- apiGroups:
  - proxy.tailscale.com
  resources:
  - connectors
  - peerrelays
  - proxyclasses
  - proxygrouppolicies
  - proxygroups
  - recorders
  - tailnets
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - proxy.tailscale.com
  resources:
  - connectors/status
  - peerrelays/status
  - proxyclasses/status
  - proxygrouppolicies/status
  - proxygroups/status
  - recorders/status
  - tailnets/status
  verbs:
  - patch
- apiGroups:
  - tailscale.com
  resources:
  - connectors
  - dnsconfigs
  - peerrelays
  - proxyclasses
  - proxygrouppolicies
  - proxygroups
  - recorders
  - tailnets
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - tailscale.com
  resources:
  - connectors/status
  - dnsconfigs/status
  - peerrelays/status
  - proxyclasses/status
  - proxygrouppolicies/status
  - proxygroups/status
  - recorders/status
  - tailnets/status
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tailnet-operator-manager-role
  namespace: tailnet-operator-system
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - create
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resourceNames:
  - tailnet-operator-drain
  resources:
  - configmaps
  verbs:
  - delete
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - create
  - get
  - list
  - watch
- apiGroups:
  - ""
  resourceNames:
  - tailnet-operator-webhook-cert
  resources:
  - secrets
  verbs:
  - patch
- apiGroups:
  - ""
  resourceNames:
  - tailnet-operator-controller-manager
  resources:
  - serviceaccounts/token
  verbs:
  - create
- apiGroups:
  - apps
  resourceNames:
  - tailnet-operator-controller-manager
  resources:
  - deployments
  verbs:
  - get
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - get
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tailnet-operator-manager-role
  namespace: tailscale
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  - serviceaccounts
  - services
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
  - get
  - patch
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - delete
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - pods/status
  verbs:
  - patch
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - apps
  resources:
  - deployments
  - statefulsets
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - discovery.k8s.io
  resources:
  - endpointslices
  verbs:
  - create
  - delete
  - get
  - patch
- apiGroups:
  - monitoring.coreos.com
  resources:
  - servicemonitors
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - networking.k8s.io
  resources:
  - networkpolicies
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - rolebindings
  - roles
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
