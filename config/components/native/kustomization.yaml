# Takes config/components/upstream-api out again. Without its CRDs the operator starts no mirror.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target: {kind: CustomResourceDefinition, name: '[a-z]+\.tailscale\.com'}
  patch: |
    $patch: delete
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: any}
