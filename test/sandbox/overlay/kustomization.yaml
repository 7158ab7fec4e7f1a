# The shipped install, pointed at the sandbox's tailnet.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../../config/default
- credentials.yaml
components:
- ../../../config/components/apiserver-proxy
- ../../../config/components/cluster-dns
- ../../../config/components/gateway-api
patches:
- path: manager.yaml
