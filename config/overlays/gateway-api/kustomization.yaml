# Serves Gateways, routes and AccessPolicies. See docs/gateway.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../default
components:
- ../../components/gateway-api
