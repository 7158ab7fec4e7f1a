# https://hello-ha.<your tailnet>.ts.net, served by every replica of the group.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: hello-ha
  annotations:
    tailscale.com/proxy-group: ingress
    tailscale.com/http-redirect: "true"
spec:
  ingressClassName: tailscale
  tls:
  - hosts: [hello-ha]
  defaultBackend:
    service:
      name: hello
      port:
        name: http
