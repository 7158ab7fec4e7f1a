apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tailnet-operator-manager-rolebinding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: tailnet-operator-manager-role
subjects:
- kind: ServiceAccount
  name: tailnet-operator-controller-manager
  namespace: tailnet-operator-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tailnet-operator-manager-rolebinding
  namespace: tailnet-operator-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: tailnet-operator-manager-role
subjects:
- kind: ServiceAccount
  name: tailnet-operator-controller-manager
  namespace: tailnet-operator-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tailnet-operator-manager-rolebinding
  namespace: tailscale
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: tailnet-operator-manager-role
subjects:
- kind: ServiceAccount
  name: tailnet-operator-controller-manager
  namespace: tailnet-operator-system
