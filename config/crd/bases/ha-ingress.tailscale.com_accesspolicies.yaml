---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  labels:
    gateway.networking.k8s.io/policy: Direct
  name: accesspolicies.ha-ingress.tailscale.com
spec:
  group: ha-ingress.tailscale.com
  names:
    categories:
    - tailscale
    kind: AccessPolicy
    listKind: AccessPolicyList
    plural: accesspolicies
    singular: accesspolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Status
      type: string
    - jsonPath: .spec.targetRefs[0].name
      name: Target
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: AccessPolicy limits a Gateway, a route or an Ingress on a Gateway
          to some users, tags or holders of a capability.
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
            description: |-
              AccessPolicySpec says who may reach some routes. A caller has to be admitted by every policy on the way: those of the
              Gateway, the listener, the route and the rule.
            properties:
              allow:
                description: Allow lists who may pass. A caller that matches no entry
                  is refused, so an empty list refuses everyone.
                items:
                  description: Callers selects devices on the tailnet. It has exactly
                    one of users, tags and capability.
                  properties:
                    capability:
                      description: Capability selects the devices to which the tailnet
                        policy grants an app capability. That is how to admit a group.
                      properties:
                        match:
                          additionalProperties:
                            type: string
                          description: |-
                            Match lists fields that one of the granted values must have. A field matches if it equals the text given here, or is a
                            list that has it. Without match, any value will do.
                          maxProperties: 16
                          type: object
                        name:
                          description: Name is the capability's key in the grant,
                            such as example.com/cap/shop.
                          type: string
                      required:
                      - name
                      type: object
                    tags:
                      description: Tags select the devices that have any of them,
                        such as tag:ci.
                      items:
                        type: string
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    users:
                      description: |-
                        Users are login names, such as ana@example.com. "*@example.com" means every user of a domain, and "*" every user. A
                        tagged device has no user.
                      items:
                        type: string
                      maxItems: 256
                      type: array
                      x-kubernetes-list-type: atomic
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              forwardCapabilities:
                description: ForwardCapabilities names the app capabilities whose
                  values the backend gets in the header Tailscale-App-Capabilities.
                items:
                  type: string
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              targetRefs:
                description: TargetRefs are the objects to protect, in the policy's
                  own namespace.
                items:
                  description: TargetRef names a Gateway, a ListenerSet, a route,
                    or an Ingress whose class leads to a Gateway.
                  properties:
                    group:
                      description: Group is gateway.networking.k8s.io, or networking.k8s.io
                        for an Ingress. It defaults to the group of the kind.
                      type: string
                    kind:
                      description: Kind is Gateway, ListenerSet, HTTPRoute, GRPCRoute,
                        TLSRoute, TCPRoute or Ingress.
                      type: string
                    name:
                      description: Name is the name of the object.
                      maxLength: 253
                      type: string
                    sectionName:
                      description: |-
                        SectionName limits the policy to one listener, or to one named rule of a route. If the object has no such section,
                        all of its traffic is refused.
                      maxLength: 253
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                maxItems: 16
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
            required:
            - targetRefs
            type: object
          status:
            default:
              observedGeneration: -1
            description: AccessPolicyStatus says where a policy is enforced.
            properties:
              ancestors:
                description: |-
                  Ancestors has Gateway API's policy status: an entry for each Gateway that the targets are on, and one for each
                  target that is on none.
                items:
                  description: Ancestor is the state of a policy on one Gateway.
                  properties:
                    ancestorRef:
                      description: AncestorRef names the Gateway, or else the target.
                      properties:
                        group:
                          description: Group is its API group.
                          type: string
                        kind:
                          description: Kind is its kind.
                          type: string
                        name:
                          description: Name is its name.
                          type: string
                        namespace:
                          description: Namespace is its namespace.
                          type: string
                      required:
                      - kind
                      - name
                      - namespace
                      type: object
                    conditions:
                      description: Conditions has Accepted, which is true if the policy
                        is enforced as it is written.
                      items:
                        description: Condition contains details for one aspect of
                          the current state of this API Resource.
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
                            description: status of the condition, one of True, False,
                              Unknown.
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
                    controllerName:
                      description: ControllerName is the operator's name as a Gateway
                        controller.
                      type: string
                  required:
                  - ancestorRef
                  - conditions
                  - controllerName
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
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
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
