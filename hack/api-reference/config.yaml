# The settings of crd-ref-docs, which `make manifests` runs to write docs/api.md.
processor:
  # The kinds of tailscale.com have the same spec and status as the native ones.
  ignoreGroupVersions:
  - ^tailscale\.com/
  ignoreTypes:
  - List$
render:
  kubernetesVersion: "1.34"
