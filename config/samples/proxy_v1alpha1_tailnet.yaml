# A second tailnet, and a ProxyGroup on it. First store that tailnet's OAuth client:
#   kubectl -n tailnet-operator-system create secret generic staging-oauth \
#     --from-literal=client_id=... --from-literal=client_secret=...
apiVersion: proxy.tailscale.com/v1alpha1
kind: Tailnet
metadata:
  name: staging
spec:
  credentials:
    secretName: staging-oauth
---
apiVersion: proxy.tailscale.com/v1alpha1
kind: ProxyGroup
metadata:
  name: staging
spec:
  type: ingress
  tailnet: staging
