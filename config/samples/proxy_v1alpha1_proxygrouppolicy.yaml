# This namespace may use only the samples' two ProxyGroups, and may open nothing to the internet.
apiVersion: proxy.tailscale.com/v1alpha1
kind: ProxyGroupPolicy
metadata:
  name: samples
spec:
  ingress: [ingress]
  egress: [egress]
  funnel: false
