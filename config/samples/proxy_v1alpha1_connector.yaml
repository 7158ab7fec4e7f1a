# A subnet router. Set the route to a network that your Pods can reach, such as the VPC or the cluster's
# Service range. The route takes effect once it is approved, in the admin console or by the policy's
# autoApprovers.
apiVersion: proxy.tailscale.com/v1alpha1
kind: Connector
metadata:
  name: subnet
spec:
  hostname: hello-router
  subnetRouter:
    advertiseRoutes:
    - 10.40.0.0/14
