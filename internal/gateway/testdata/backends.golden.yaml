statuses:
  BackendTLSPolicy/edge/outside:
  - on corp Accepted ResolvedRefs
  BackendTLSPolicy/shop/web:
  - 'on corp Accepted=False NoValidCACertificate, the backend gets no traffic: ConfigMap
    "shop/missing" does not exist, or has no PEM certificate in its key ca.crt'
  - on corp ResolvedRefs=False InvalidCACertificateRef, ConfigMap "shop/missing" does
    not exist, or has no PEM certificate in its key ca.crt
  Gateway/edge/corp:
  - Accepted ResolvedRefs Programmed
  - listener http (4) Accepted ResolvedRefs Programmed
  - listener https (0) Accepted ResolvedRefs Programmed
  - at 100.100.0.1 fd7a:115c:a1e0::1
  - Ready Serving, on the tailnet as corp.tail.example
  GatewayClass//tailscale:
  - Accepted
  HTTPRoute/blog/granted:
  - on corp Accepted ResolvedRefs
  HTTPRoute/edge/outside:
  - on corp Accepted ResolvedRefs
  HTTPRoute/wiki/alias:
  - on corp ResolvedRefs=False BackendNotFound, backend Service "wiki/alias" is an
    ExternalName, which only the Gateway's own namespace may have; create it there,
    with a ReferenceGrant
  - on corp Accepted
  HTTPRoute/wiki/ungranted:
  - on corp ResolvedRefs=False RefNotPermitted, Service "shop/web" is in another namespace;
    create a ReferenceGrant there, from the kind HTTPRoute in namespace "wiki"
  - on corp Accepted
tables:
  gateway:
    Gateway/edge/corp:
      gateway:
        ports:
        - listeners:
          - id: Gateway/edge/corp/http
            protocol: HTTP
          number: 80
          socket: 127.118.22.188:12370
        - listeners:
          - certificates:
            - Secret/edge/wildcard
            hostname: '*.corp.example'
            id: Gateway/edge/corp/https
            protocol: HTTPS
          number: 443
          socket: 127.147.146.153:16086
        service: svc:corp
    HTTPRoute/blog/granted:
      route:
        created: 0
        sites:
        - attachments:
          - hostnames:
            - ""
            listener: Gateway/edge/corp/http
          rules:
          - targets:
            - backend: Service/shop/web:80
              weight: 1
    HTTPRoute/edge/outside:
      route:
        created: 5
        sites:
        - attachments:
          - hostnames:
            - ""
            listener: Gateway/edge/corp/http
          rules:
          - targets:
            - backend: Service/edge/outside:443
              weight: 1
    HTTPRoute/wiki/alias:
      route:
        created: 9
        sites:
        - attachments:
          - hostnames:
            - ""
            listener: Gateway/edge/corp/http
          rules:
          - targets:
            - weight: 1
    HTTPRoute/wiki/ungranted:
      route:
        created: 1
        sites:
        - attachments:
          - hostnames:
            - ""
            listener: Gateway/edge/corp/http
          rules:
          - targets:
            - weight: 1
    Secret/edge/wildcard:
      certificate:
        chain: PEM
        key: PEM
    Service/edge/outside:443:
      backend:
        endpoints:
        - api.example.com:443
        tls:
          serverName: api.example.com
    Service/shop/web:80:
      backend:
        endpoints:
        - 10.0.0.2:8080
        fallback: 10.96.0.5:80
        refused: true
        tls:
          serverName: web.shop
