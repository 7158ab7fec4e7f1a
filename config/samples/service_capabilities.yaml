# http://hello-capabilities on the tailnet, forwarded by the kernel with no privileged container. The kubelet needs
# allowedUnsafeSysctls: [net.ipv4.ip_forward, net.ipv6.conf.all.forwarding].
apiVersion: proxy.tailscale.com/v1alpha1
kind: ProxyClass
metadata:
  name: capabilities
spec:
  networking:
    mode: Capabilities
    forwarding: PodSysctl
---
apiVersion: v1
kind: Service
metadata:
  name: hello-capabilities
  labels:
    tailscale.com/proxy-class: capabilities
  annotations:
    tailscale.com/expose: "true"
    tailscale.com/hostname: hello-capabilities
spec:
  selector:
    app: hello
  ports:
  - name: http
    port: 80
    targetPort: 8080
