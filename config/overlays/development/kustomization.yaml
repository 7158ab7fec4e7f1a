# For a local cluster: runs one replica of an image that was loaded onto the node, with readable debug logs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../default
patches:
- target: {kind: Deployment, name: tailnet-operator-controller-manager}
  patch: |
    - {op: replace, path: /spec/replicas, value: 1}
    - {op: add, path: /spec/template/spec/containers/0/imagePullPolicy, value: IfNotPresent}
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --zap-devel}
