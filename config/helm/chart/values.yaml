# Where Tailscale's own chart has a value for the same thing, it has the same name here. Empty means the default.

# The Secret operator-oauth is made from these. Leave clientId empty to create it yourself.
oauth:
  clientId: ""
  clientSecret: ""
  # For workload identity, in place of clientSecret.
  audience: ""

# The URL of the control plane and its admin API.
loginServer: ""

# Whether to install the CRDs of the tailscale.com group besides our own. All stay when the release is uninstalled.
installCRDs: true

imagePullSecrets: []

ingressClass:
  enabled: true
  name: tailscale

clusterDNS:
  # Lets the operator edit cluster DNS's config, for a DNSConfig with `clusterDNS: Auto`.
  enabled: false

operatorConfig:
  image:
    repository: ""
    tag: ""
    # It beats the tag.
    digest: ""
    pullPolicy: ""
  replicas: 2
  # info or debug.
  logging: info
  # Flags of the manager, such as --proxy-networking=Userspace.
  extraArgs: []
  extraEnv: []
  annotations: {}
  podAnnotations: {}
  podLabels: {}
  serviceAccountAnnotations: {}
  # These four are merged into what is shipped.
  resources: {}
  securityContext: {}
  podSecurityContext: {}
  nodeSelector: {}
  affinity: {}
  tolerations: []
  priorityClassName: ""

proxyConfig:
  # It is created if it does not exist, and must differ from the release's.
  namespace: tailscale
  image:
    repository: ""
    tag: ""
    digest: ""
  # Comma-separated, or a list.
  defaultTags: tag:k8s
  defaultProxyClass: ""
  # auto, iptables or nftables.
  firewallMode: auto
