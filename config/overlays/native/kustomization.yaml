# Installs only the native API groups, and no CRD in the tailscale.com group.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../default
components:
- ../../components/native
