# The whole install under Pod Security's restricted level. Egress, UDP and passthrough are refused.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../default
components:
- ../../components/restricted
