---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: tailscaleservices.ha-ingress.tailscale.com
spec:
  group: ha-ingress.tailscale.com
  names:
    categories:
    - tailscale
    kind: TailscaleService
    listKind: TailscaleServiceList
    plural: tailscaleservices
    shortNames:
    - tssvc
    singular: tailscaleservice
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Status
      type: string
    - jsonPath: .status.fqdn
      name: FQDN
      type: string
    - jsonPath: .spec.proxyGroup
      name: Group
      type: string
    - jsonPath: .status.servingReplicas
      name: Serving
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          TailscaleService creates a Tailscale Service: a name on the tailnet, with addresses of its own, that an ingress
          ProxyGroup serves.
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
            description: TailscaleServiceSpec says what to serve under a name. It
              has either listeners or a passthrough.
            properties:
              address:
                description: |-
                  Address is the IPv4 address that the Tailscale Service should have, from 100.64.0.0/10. By default the control plane
                  chooses one.
                type: string
              hostname:
                description: Hostname is the first label of the Tailscale Service's
                  MagicDNS name. It defaults to <namespace>-<name>.
                type: string
              listeners:
                description: Listeners are the TCP ports to serve. Set either listeners
                  or passthrough.
                items:
                  description: Listener serves one port. It has exactly one of routes,
                    backend, redirectToHTTPS and router.
                  properties:
                    backend:
                      description: Backend receives all of the listener's traffic.
                        Set exactly one of routes, backend and redirectToHTTPS.
                      properties:
                        port:
                          anyOf:
                          - type: integer
                          - type: string
                          description: Port is the number or the name of one of the
                            Service's ports.
                          x-kubernetes-int-or-string: true
                        protocol:
                          description: |-
                            Protocol is what an HTTP or HTTPS listener speaks to the backend. With HTTPS, the backend's certificate is not
                            verified. The protocol defaults to HTTPS for port 443, a port named https or https-*, and appProtocol https.
                          enum:
                          - HTTP
                          - HTTPS
                          - TCP
                          - TLS
                          type: string
                          x-kubernetes-validations:
                          - message: must be HTTP or HTTPS
                            rule: self in ['HTTP', 'HTTPS']
                        service:
                          description: Service is the name of a Service in the same
                            namespace.
                          type: string
                      required:
                      - port
                      - service
                      type: object
                    port:
                      description: Port is the port that tailnet clients connect to.
                      format: int32
                      maximum: 65535
                      minimum: 1
                      type: integer
                    protocol:
                      description: Protocol is HTTP, HTTPS, TCP or TLS. With TLS,
                        the proxy terminates TLS and forwards plain TCP.
                      enum:
                      - HTTP
                      - HTTPS
                      - TCP
                      - TLS
                      type: string
                    proxyProtocol:
                      description: ProxyProtocol is the version of the PROXY protocol
                        that tells a TCP or TLS backend the client's address.
                      enum:
                      - 1
                      - 2
                      format: int32
                      type: integer
                    redirectToHTTPS:
                      description: RedirectToHTTPS answers every HTTP request with
                        a redirect to port 443.
                      type: boolean
                    router:
                      description: |-
                        Router hands the connections of a TCP listener to the group's router. The operator sets it in the TailscaleService
                        that it generates for a Gateway. The router serves no other.
                      properties:
                        tailnetCertificate:
                          description: TailnetCertificate has the group get a certificate
                            for the Tailscale Service's MagicDNS name, for the router
                            to serve.
                          type: boolean
                      type: object
                    routes:
                      description: Routes send HTTP and HTTPS requests to backends.
                        The longest matching path wins.
                      items:
                        description: Route sends a path to a backend, which sees the
                          whole path.
                        properties:
                          backend:
                            description: |-
                              Backend receives the matching requests. While the backend is missing, those requests get 502, and other routes are
                              not affected.
                            properties:
                              port:
                                anyOf:
                                - type: integer
                                - type: string
                                description: Port is the number or the name of one
                                  of the Service's ports.
                                x-kubernetes-int-or-string: true
                              protocol:
                                description: |-
                                  Protocol is what an HTTP or HTTPS listener speaks to the backend. With HTTPS, the backend's certificate is not
                                  verified. The protocol defaults to HTTPS for port 443, a port named https or https-*, and appProtocol https.
                                enum:
                                - HTTP
                                - HTTPS
                                - TCP
                                - TLS
                                type: string
                                x-kubernetes-validations:
                                - message: must be HTTP or HTTPS
                                  rule: self in ['HTTP', 'HTTPS']
                              service:
                                description: Service is the name of a Service in the
                                  same namespace.
                                type: string
                            required:
                            - port
                            - service
                            type: object
                          path:
                            description: Path is the URL path to match. It defaults
                              to /.
                            type: string
                          pathType:
                            description: PathType is Prefix, the default, which also
                              matches every path below this one, or Exact.
                            enum:
                            - Prefix
                            - Exact
                            type: string
                        required:
                        - backend
                        type: object
                      maxItems: 2048
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - port
                  - protocol
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-map-keys:
                - port
                x-kubernetes-list-type: map
              passthrough:
                description: |-
                  Passthrough forwards every port and protocol, including UDP, to one Kubernetes Service. Set either listeners or
                  passthrough.
                properties:
                  service:
                    description: |-
                      Service names a Service with a ClusterIP in the same namespace. The replicas advertise the Tailscale Service only
                      while this Service has a ready endpoint.
                    type: string
                required:
                - service
                type: object
              proxyGroup:
                description: ProxyGroup is the name of the ProxyGroup, of type ingress,
                  that serves the Tailscale Service.
                minLength: 1
                type: string
              tags:
                description: Tags are the tailnet tags of the Tailscale Service. They
                  default to the operator's --proxy-tags.
                items:
                  description: Tag is a tailnet tag, such as tag:k8s.
                  pattern: ^tag:[a-zA-Z][a-zA-Z0-9-]*$
                  type: string
                type: array
                x-kubernetes-list-type: atomic
            required:
            - proxyGroup
            type: object
          status:
            default:
              observedGeneration: -1
            description: |-
              TailscaleServiceStatus says where the Tailscale Service can be reached. FQDN, addresses and ports are set
              only while a replica serves it.
            properties:
              addresses:
                description: Addresses are the Tailscale Service's tailnet addresses,
                  IPv4 first.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              clusters:
                description: Clusters is the number of clusters that share the Tailscale
                  Service. It is zero until this cluster is one of them.
                format: int32
                type: integer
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
              fqdn:
                description: FQDN is the Tailscale Service's MagicDNS name. It is
                  set once a replica serves it, and stays while the replicas restart.
                type: string
              hostname:
                description: |-
                  Hostname is the hostname that is reserved for this object. No other object in the cluster can take it on the same
                  tailnet.
                type: string
              inheritedTags:
                description: |-
                  InheritedTags are the tags of a shared Tailscale Service, if they differ from the tags that this object asks for. The
                  first of the clusters that share a Tailscale Service sets its tags.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              ports:
                description: |-
                  Ports are the ports of the listeners that are being served. A listener that terminates TLS is listed once the
                  certificate exists.
                items:
                  format: int32
                  type: integer
                type: array
                x-kubernetes-list-type: atomic
              servingReplicas:
                description: ServingReplicas is the number of replicas that have loaded
                  the Tailscale Service's config and advertise it.
                format: int32
                type: integer
              tailnet:
                description: Tailnet is the name of the Tailnet that the ProxyGroup
                  is on. It is empty for the operator's default tailnet.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
