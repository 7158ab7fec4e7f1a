# One name with several listeners, which neither an Ingress nor a Service can express.
apiVersion: ha-ingress.tailscale.com/v1alpha1
kind: TailscaleService
metadata:
  name: hello-listeners
spec:
  proxyGroup: ingress
  hostname: hello-listeners
  listeners:
  - port: 443
    protocol: HTTPS
    routes:
    - path: /
      backend: {service: hello, port: http}
  - port: 80
    protocol: HTTP
    redirectToHTTPS: true
  - port: 8080
    protocol: TCP
    backend: {service: hello, port: http}
