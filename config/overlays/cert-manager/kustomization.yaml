# The webhook's certificate comes from cert-manager, which must be installed.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../default
components:
- ../../components/cert-manager
