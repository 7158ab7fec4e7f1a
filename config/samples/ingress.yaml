# Serves https://hello.<your tailnet>.ts.net. The proxy obtains the certificate itself.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: hello
  annotations:
    tailscale.com/http-redirect: "true"
spec:
  ingressClassName: tailscale
  tls:
  - hosts: [hello]
  defaultBackend:
    service:
      name: hello
      port:
        name: http
