# All but the flag, for the chart, which sets that by a value.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- rbac.yaml
patches:
- path: webhook.yaml
