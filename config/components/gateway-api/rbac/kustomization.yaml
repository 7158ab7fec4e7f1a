# The rights alone, for the chart, which turns the flag on by a value.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- rbac.yaml
