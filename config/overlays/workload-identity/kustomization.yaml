# For workload identity, where the credentials have an audience instead of a
# client secret. See docs/install.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../default
components:
- ../../components/workload-identity
