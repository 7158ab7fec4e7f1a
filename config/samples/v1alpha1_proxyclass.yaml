# A ProxyClass in the API group of Tailscale's own operator. Its proxies can reach hosts behind subnet
# routers.
apiVersion: tailscale.com/v1alpha1
kind: ProxyClass
metadata:
  name: accept-routes
spec:
  tailscale:
    acceptRoutes: true
