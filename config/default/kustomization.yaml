# The install spans two namespaces, so that proxies can never read the operator's credentials. Do not set
# `namespace:` in an overlay: it would collapse the two. Use a NamespaceTransformer with `unsetOnly: true`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- namespaces.yaml
- ingressclass.yaml
- ../crd
- ../rbac
- ../manager
- ../webhook
components:
- ../components/upstream-api
labels:
- pairs:
    app.kubernetes.io/name: tailnet-operator
