apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: tailscale
spec:
  # This field is immutable, so it keeps the value that Tailscale's operator installs.
  controller: tailscale.com/ts-ingress
