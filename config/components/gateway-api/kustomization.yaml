# Serves Gateway API. The operator then may read every Secret in the cluster, as a Gateway's certificate can be in any
# namespace. That is why this is not on by default. Gateway API's own CRDs are not part of it. See docs/gateway.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
- access
patches:
- path: manager.yaml
