apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: tailscale
spec:
  # Immutable, so it keeps the value that Tailscale's own operator installs.
  controller: tailscale.com/ts-ingress
