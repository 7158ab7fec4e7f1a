statuses:
  AccessPolicy/edge/admin:
  - on corp Accepted
  - Ready Enforced, the router enforces it
  Gateway/edge/corp:
  - 'Accepted=True ListenersNotValid, listener "damaged": Secret "edge/damaged" needs
    a certificate in tls.crt and its key in tls.key: tls: failed to find any PEM data
    in certificate input'
  - 'ResolvedRefs=False ListenersNotResolved, listener "damaged": Secret "edge/damaged"
    needs a certificate in tls.crt and its key in tls.key: tls: failed to find any
    PEM data in certificate input'
  - Programmed
  - listener tailnet (0) Accepted ResolvedRefs Programmed
  - 'listener damaged (0) ResolvedRefs=False InvalidCertificateRef, Secret "edge/damaged"
    needs a certificate in tls.crt and its key in tls.key: tls: failed to find any
    PEM data in certificate input'
  - 'listener damaged (0) Programmed=False Invalid, Secret "edge/damaged" needs a
    certificate in tls.crt and its key in tls.key: tls: failed to find any PEM data
    in certificate input'
  - listener damaged (0) Accepted
  - listener foreign (0) ResolvedRefs=False RefNotPermitted, Secret "shop/own" is
    in another namespace; create a ReferenceGrant there, from the kind Gateway in
    namespace "edge"
  - listener foreign (0) Programmed=False Invalid, Secret "shop/own" is in another
    namespace; create a ReferenceGrant there, from the kind Gateway in namespace "edge"
  - listener foreign (0) Accepted
  - listener passthrough (1) Accepted ResolvedRefs Programmed
  - listener tcp (1) Accepted ResolvedRefs Programmed
  - listener admin (0) Accepted=False HostnameConflict, listener "rival" of Gateway
    "edge/corp" has the same port and hostname; change one of them
  - listener admin (0) Programmed=False HostnameConflict, listener "rival" of Gateway
    "edge/corp" has the same port and hostname; change one of them
  - listener admin (0) Conflicted=True HostnameConflict, listener "rival" of Gateway
    "edge/corp" has the same port and hostname; change one of them
  - listener admin (0) ResolvedRefs
  - listener rival (0) Accepted=False HostnameConflict, listener "admin" of Gateway
    "edge/corp" has the same port and hostname; change one of them
  - listener rival (0) Programmed=False HostnameConflict, listener "admin" of Gateway
    "edge/corp" has the same port and hostname; change one of them
  - listener rival (0) Conflicted=True HostnameConflict, listener "admin" of Gateway
    "edge/corp" has the same port and hostname; change one of them
  - listener rival (0) ResolvedRefs
  - listener udp (0) Accepted=False UnsupportedProtocol, the protocol UDP is not supported;
    use HTTP, HTTPS, TLS or TCP, or for UDP a Service on a ProxyGroup
  - listener udp (0) Programmed=False Invalid, the protocol UDP is not supported;
    use HTTP, HTTPS, TLS or TCP, or for UDP a Service on a ProxyGroup
  - listener udp (0) ResolvedRefs
  - at 100.100.0.1 fd7a:115c:a1e0::1
  - 'Stalled Invalid, listener "damaged": Secret "edge/damaged" needs a certificate
    in tls.crt and its key in tls.key: tls: failed to find any PEM data in certificate
    input. The other listeners are served'
  Gateway/edge/groupless:
  - Accepted=False InvalidParameters, it has no ProxyGroup; name one in spec.parametersRef
    of its GatewayClass, or in the annotation tailscale.com/proxy-group
  - Programmed=False Invalid, it has no ProxyGroup; name one in spec.parametersRef
    of its GatewayClass, or in the annotation tailscale.com/proxy-group
  - ResolvedRefs
  - listener http (0) Programmed=False Pending, it has no ProxyGroup; name one in
    spec.parametersRef of its GatewayClass, or in the annotation tailscale.com/proxy-group
  - listener http (0) Accepted ResolvedRefs
  - Stalled Invalid, it has no ProxyGroup; name one in spec.parametersRef of its GatewayClass,
    or in the annotation tailscale.com/proxy-group
  GatewayClass//groupless:
  - Accepted
  GatewayClass//tailscale:
  - Accepted
  HTTPRoute/shop/web:
  - on extra Accepted ResolvedRefs
  ListenerSet/blog/extra:
  - Accepted=False NotAllowed, spec.allowedListeners of Gateway "edge/corp" does not
    admit namespace "blog"
  - Programmed=False NotAllowed, spec.allowedListeners of Gateway "edge/corp" does
    not admit namespace "blog"
  ListenerSet/shop/extra:
  - 'Accepted=True ListenersNotValid, listener "clash": listener "tcp" of Gateway
    "edge/corp" has port 5432 with the protocol TCP; choose another port'
  - Programmed
  - listener own (1) Accepted ResolvedRefs Programmed
  - listener clash (1) Accepted=False ProtocolConflict, listener "tcp" of Gateway
    "edge/corp" has port 5432 with the protocol TCP; choose another port
  - listener clash (1) Programmed=False ProtocolConflict, listener "tcp" of Gateway
    "edge/corp" has port 5432 with the protocol TCP; choose another port
  - listener clash (1) Conflicted=True ProtocolConflict, listener "tcp" of Gateway
    "edge/corp" has port 5432 with the protocol TCP; choose another port
  - listener clash (1) ResolvedRefs
  TCPRoute/shop/database:
  - on corp Accepted ResolvedRefs
  TLSRoute/shop/database:
  - on corp Accepted ResolvedRefs
tables:
  gateway:
    AccessPolicy/edge/admin:
      policy:
        users:
        - '*'
    Gateway/edge/corp:
      gateway:
        ports:
        - listeners:
          - certificates:
            - Secret/tailscale/corp.tail.example
            id: Gateway/edge/corp/tailnet
            protocol: HTTPS
          - hostname: a.example
            id: Gateway/edge/corp/damaged
            protocol: HTTPS
          - hostname: b.example
            id: Gateway/edge/corp/foreign
            protocol: HTTPS
          - hostname: db.example
            id: Gateway/edge/corp/passthrough
            protocol: Passthrough
          - certificates:
            - Secret/shop/own
            hostname: shop.example
            id: ListenerSet/shop/extra/own
            protocol: HTTPS
          - hostname: admin.example
            id: Gateway/edge/corp/admin
            protocol: HTTPS
          number: 443
          socket: 127.147.146.153:16086
        - listeners:
          - id: Gateway/edge/corp/tcp
            protocol: TCP
          number: 5432
          socket: 127.185.162.92:18899
        service: svc:corp
    HTTPRoute/shop/web:
      route:
        created: 7
        sites:
        - attachments:
          - hostnames:
            - shop.example
            listener: ListenerSet/shop/extra/own
          rules:
          - targets:
            - backend: Service/shop/web:80
              weight: 1
    Secret/shop/own:
      certificate:
        chain: PEM
        key: PEM
    Secret/tailscale/corp.tail.example:
      certificate:
        chain: PEM
        key: PEM
    Service/shop/web:80:
      backend:
        endpoints:
        - 10.0.0.1:8080
        fallback: 10.96.0.5:80
    TCPRoute/shop/database:
      route:
        created: 9
        sites:
        - attachments:
          - hostnames:
            - ""
            listener: Gateway/edge/corp/tcp
          rules:
          - targets:
            - backend: Service/shop/web:80
              weight: 1
    TLSRoute/shop/database:
      route:
        created: 8
        sites:
        - attachments:
          - hostnames:
            - db.example
            listener: Gateway/edge/corp/passthrough
          rules:
          - targets:
            - backend: Service/shop/web:80
              weight: 1
