# http://hello-ha-lb on the tailnet: every port of the Service, TCP and UDP, through the group.
apiVersion: v1
kind: Service
metadata:
  name: hello-ha-lb
  annotations:
    tailscale.com/proxy-group: ingress
    tailscale.com/hostname: hello-ha-lb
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
