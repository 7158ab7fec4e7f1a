# The sandbox's install, with what config/overlays/restricted adds.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../../sandbox/overlay
components:
- ../../../../config/components/restricted
