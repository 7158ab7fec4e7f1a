# Two replicas on different nodes, so that the webhook keeps answering through a node drain.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../default
- disruption_budget.yaml
patches:
- path: manager.yaml
