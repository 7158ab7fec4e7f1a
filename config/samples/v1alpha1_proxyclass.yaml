apiVersion: tailscale.com/v1alpha1
kind: ProxyClass
metadata:
  labels:
    app.kubernetes.io/name: tailnet-operator
    app.kubernetes.io/managed-by: kustomize
  name: proxyclass-sample
spec:
  # TODO(user): Add fields here
