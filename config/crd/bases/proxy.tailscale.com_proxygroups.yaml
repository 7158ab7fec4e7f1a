---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: proxygroups.proxy.tailscale.com
spec:
  group: proxy.tailscale.com
  names:
    categories:
    - tailscale
    kind: ProxyGroup
    listKind: ProxyGroupList
    plural: proxygroups
    shortNames:
    - pg
    singular: proxygroup
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.type
      name: Type
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Status
      type: string
    - jsonPath: .spec.replicas
      name: Desired
      type: integer
    - jsonPath: .status.readyReplicas
      name: Available
      type: integer
    - jsonPath: .status.url
      name: URL
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ProxyGroup is a replicated set of proxies that many Ingresses and Services share. An Ingress or a Service chooses
          a ProxyGroup with the tailscale.com/proxy-group annotation. A group of type kube-apiserver serves the API server instead.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: ProxyGroupSpec describes a group.
            properties:
              hostnamePrefix:
                description: HostnamePrefix names the devices <prefix>-0, <prefix>-1
                  and so on. It defaults to the group's name.
                pattern: ^[a-z0-9][a-z0-9-]{0,61}$
                type: string
              kubeAPIServer:
                description: KubeAPIServer configures a group of type kube-apiserver.
                properties:
                  hostname:
                    description: |-
                      Hostname is the name of the group's Tailscale Service, and so the first label of its URL. It defaults to the
                      group's name.
                    type: string
                  mode:
                    description: |-
                      Mode is auth, the default, to send each request on as the caller's tailnet identity, or noauth, to send it on with
                      the caller's own token. auth needs the apiserver-proxy component of the install. A change restarts the Pods.
                    type: string
                type: object
              proxyClass:
                description: |-
                  ProxyClass is the name of the ProxyClass that the proxies use. It defaults to the operator's
                  --proxy-default-class.
                type: string
              replicas:
                default: 2
                description: |-
                  Replicas is the number of proxies. Scaling restarts no existing Pod, unless the number exceeds a multiple of eight
                  for the first time.
                format: int32
                maximum: 256
                minimum: 0
                type: integer
              router:
                description: |-
                  Router adds the router to the Pods of a group of type ingress, which lets the group serve Gateways. Write "router: {}"
                  for the defaults. Adding, changing or removing it restarts the Pods.
                properties:
                  accessLog:
                    description: AccessLog is JSON, the default, for one line on standard
                      output for each request, or Off.
                    x-kubernetes-preserve-unknown-fields: true
                  resources:
                    description: Resources are those of the router's container. By
                      default it requests 100m of CPU and 80Mi of memory, and has
                      no limit.
                    properties:
                      claims:
                        description: |-
                          Claims lists the names of resources, defined in spec.resourceClaims,
                          that are used by this container.

                          This field depends on the
                          DynamicResourceAllocation feature gate.

                          This field is immutable. It can only be set for containers.
                        items:
                          description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                          properties:
                            name:
                              description: |-
                                Name must match the name of one entry in pod.spec.resourceClaims of
                                the Pod where this field is used. It makes that resource available
                                inside a container.
                              type: string
                            request:
                              description: |-
                                Request is the name chosen for a request in the referenced claim.
                                If empty, everything from the claim is made available, otherwise
                                only the result of this request.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      limits:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: |-
                          Limits describes the maximum amount of compute resources allowed.
                          More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                        type: object
                      requests:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: |-
                          Requests describes the minimum amount of compute resources required.
                          If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                          otherwise to an implementation-defined value. Requests cannot exceed Limits.
                          More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                        type: object
                    type: object
                type: object
              tags:
                description: |-
                  Tags are the tailnet tags of the replicas' devices. A change is applied to the existing devices. The tags default
                  to the operator's --proxy-tags.
                items:
                  description: Tag is a tailnet tag, such as tag:k8s.
                  pattern: ^tag:[a-zA-Z][a-zA-Z0-9-]*$
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              tailnet:
                description: |-
                  Tailnet is the name of the Tailnet to join. Leave it empty for the operator's default tailnet. It cannot be
                  changed.
                maxLength: 253
                type: string
              type:
                description: |-
                  Type is ingress, for traffic from the tailnet into the cluster, egress, for traffic from Pods to the tailnet, or
                  kube-apiserver, for kubectl over the tailnet. The type cannot be changed.
                enum:
                - ingress
                - egress
                - kube-apiserver
                type: string
                x-kubernetes-validations:
                - message: the type cannot be changed; create another ProxyGroup
                  rule: self == oldSelf
            required:
            - type
            type: object
            x-kubernetes-validations:
            - fieldPath: .tailnet
              message: the tailnet cannot be changed; create another ProxyGroup
              rule: 'has(self.tailnet) && has(oldSelf.tailnet) ? self.tailnet == oldSelf.tailnet
                : (!has(self.tailnet) || size(self.tailnet) == 0) && (!has(oldSelf.tailnet)
                || size(oldSelf.tailnet) == 0)'
          status:
            default:
              observedGeneration: -1
            description: ProxyGroupStatus shows a group's replicas.
            properties:
              conditions:
                description: Conditions say whether the object works. Ready is the
                  summary. When Ready is false, its message names the cause.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              devices:
                description: Devices lists the replicas that have joined the tailnet.
                items:
                  description: Device is a proxy as the tailnet sees it.
                  properties:
                    hostname:
                      description: 'Hostname is the device''s MagicDNS name: only
                        the first label for a ProxyGroup, and otherwise in full.'
                      type: string
                    staticEndpoints:
                      description: |-
                        StaticEndpoints are the fixed addresses that the device is configured to advertise to other devices, for direct
                        connections.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    tailnetIPs:
                      description: TailnetIPs are the device's tailnet addresses.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    url:
                      description: URL is where the web interface of a Recorder's
                        replica is, if it has one.
                      type: string
                  required:
                  - hostname
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              networking:
                description: Networking is the networking mode that the replicas are
                  set to run in.
                enum:
                - Privileged
                - Capabilities
                - Userspace
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              readyReplicas:
                description: ReadyReplicas is the number of Pods that carry traffic.
                format: int32
                type: integer
              replicas:
                description: Replicas is the number of Pods.
                format: int32
                type: integer
              selector:
                description: Selector is the label selector of the Pods, for autoscalers.
                type: string
              url:
                description: |-
                  URL is where a group of type kube-apiserver answers. It appears once a request to it works, and stays while the
                  replicas restart.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
