# Pods reach a tailnet host as "laptop", on any port. Put in the MagicDNS name of a host of yours.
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
