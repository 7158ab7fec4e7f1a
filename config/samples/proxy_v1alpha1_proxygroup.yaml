# Two proxies that any number of Ingresses and Services can share.
apiVersion: proxy.tailscale.com/v1alpha1
kind: ProxyGroup
metadata:
  name: ingress
spec:
  type: ingress
  replicas: 2
