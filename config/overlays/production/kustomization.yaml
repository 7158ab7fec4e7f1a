# Keeps the two replicas on different nodes and, where it can, in different zones.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../default
patches:
- path: manager.yaml
