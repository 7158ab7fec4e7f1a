# http://hello-lb on the tailnet. `kubectl get service hello-lb` shows its name and address.
apiVersion: v1
kind: Service
metadata:
  name: hello-lb
  labels:
    tailscale.com/proxy-class: ghcr
  annotations:
    tailscale.com/hostname: hello-lb
spec:
  type: LoadBalancer
  loadBalancerClass: tailscale
  allocateLoadBalancerNodePorts: false
  selector:
    app: hello
  ports:
  - name: http
    port: 80
    targetPort: 8080
