version: 2
updates:
- package-ecosystem: gomod
  directory: /
  schedule:
    interval: weekly
  groups:
    # The k8s.io modules must stay on one release, and controller-runtime is built against that release.
    kubernetes:
      patterns: ["k8s.io/*", "sigs.k8s.io/controller-runtime"]
    others:
      patterns: ["*"]
      exclude-patterns: ["k8s.io/*", "sigs.k8s.io/controller-runtime"]
      update-types: [minor, patch]
  ignore:
  # Pinned on purpose: the sandbox builds its proxies from this module, so it moves with the default proxy image.
  - dependency-name: tailscale.com
- package-ecosystem: github-actions
  directories: [/, /.github/actions/setup]
  schedule:
    interval: weekly
  groups:
    actions:
      patterns: ["*"]
