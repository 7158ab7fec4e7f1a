# Kinds of Tailscale's operator that this operator does not implement. Without these CRDs, kubectl would
# advise installing a CRD that this project does not have.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: recorders.tailscale.com
spec:
  group: tailscale.com
  scope: Cluster
  names: {kind: Recorder, plural: recorders, singular: recorder}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: Not supported by tailnet-operator. Every Recorder is refused.
        type: object
        x-kubernetes-preserve-unknown-fields: true
        x-kubernetes-validations:
        - rule: oldSelf.hasValue()
          optionalOldSelf: true
          message: tailnet-operator does not support Recorder; run the tailscale/tsrecorder image as a workload of your own
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: peerrelays.tailscale.com
spec:
  group: tailscale.com
  scope: Cluster
  names: {kind: PeerRelay, plural: peerrelays, singular: peerrelay}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: Not supported by tailnet-operator. Every PeerRelay is refused.
        type: object
        x-kubernetes-preserve-unknown-fields: true
        x-kubernetes-validations:
        - rule: oldSelf.hasValue()
          optionalOldSelf: true
          message: tailnet-operator does not support PeerRelay; run a peer relay as a workload of your own
