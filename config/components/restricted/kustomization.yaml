# Runs every proxy in userspace, in a namespace that enforces Pod Security's restricted level. See docs/networking.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target: {kind: Namespace, name: tailscale}
  patch: |
    - {op: replace, path: /metadata/labels/pod-security.kubernetes.io~1enforce, value: restricted}
- target: {kind: Deployment, name: tailnet-operator-controller-manager}
  patch: |
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --proxy-networking=Userspace}
