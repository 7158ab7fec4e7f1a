# Only devices with this tag may reach /admin. Everyone else gets a 403.
apiVersion: ha-ingress.tailscale.com/v1alpha1
kind: AccessPolicy
metadata:
  name: admin
spec:
  targetRefs:
  - {kind: HTTPRoute, name: shop, sectionName: admin}
  allow:
  - tags: [tag:ci]
