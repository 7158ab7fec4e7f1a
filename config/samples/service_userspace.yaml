# http://hello-userspace on the tailnet, through a proxy with no privileges. It carries TCP ports only.
apiVersion: proxy.tailscale.com/v1alpha1
kind: ProxyClass
metadata:
  name: userspace
spec:
  networking:
    mode: Userspace
  metrics:
    enable: true
---
apiVersion: v1
kind: Service
metadata:
  name: hello-userspace
  labels:
    tailscale.com/proxy-class: userspace
  annotations:
    tailscale.com/expose: "true"
    tailscale.com/hostname: hello-userspace
spec:
  selector:
    app: hello
  ports:
  - name: http
    port: 80
    targetPort: 8080
