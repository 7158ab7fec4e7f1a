# What the samples leave out: a second tailnet, and proxies whose owners are mirrored from the group tailscale.com.
# The last release must accept all of this.
apiVersion: tailscale.com/v1alpha1
kind: Tailnet
metadata: {name: second}
spec:
  loginUrl: $LOGIN_URL
  credentials: {secretName: $CREDENTIALS}
---
apiVersion: tailscale.com/v1alpha1
kind: ProxyGroup
metadata: {name: second}
spec: {type: ingress, replicas: 1, tailnet: second}
---
apiVersion: tailscale.com/v1alpha1
kind: Connector
metadata: {name: second}
spec: {exitNode: true, tailnet: second}
---
apiVersion: tailscale.com/v1alpha1
kind: ProxyGroupPolicy
metadata: {name: second}
spec: {ingress: [second]}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web}
  ports: [{name: http, port: 80}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: second
  annotations: {tailscale.com/proxy-group: second}
spec:
  ingressClassName: tailscale
  tls: [{hosts: [web]}]
  defaultBackend: {service: {name: web, port: {name: http}}}
