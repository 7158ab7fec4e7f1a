# Removes what config/components/upstream-api adds. Without those CRDs, the operator does not
# mirror the tailscale.com API group.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target: {kind: CustomResourceDefinition, name: '[a-z]+\.tailscale\.com'}
  patch: |
    $patch: delete
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: any}
