# Pods reach a tailnet host as "laptop", on any port. Set the annotation to the MagicDNS name of
# one of your hosts.
apiVersion: v1
kind: Service
metadata:
  name: laptop
  annotations:
    tailscale.com/tailnet-fqdn: laptop.sandbox.ts.net
    tailscale.com/proxy-class: accept-routes
spec:
  type: ExternalName
  externalName: placeholder # The operator replaces this.
