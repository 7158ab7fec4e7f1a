# A Gateway with an own domain, for the web server in ../app.yaml. It needs Gateway API's CRDs, the component gateway-api,
# and a TLS Secret named wildcard for *.corp.example. See docs/gateway.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- gateway.yaml
- httproute.yaml
- ha-ingress_v1alpha1_accesspolicy.yaml
