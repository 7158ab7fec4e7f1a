statuses:
  GRPCRoute/shop/orders:
  - on corp Accepted ResolvedRefs
  Gateway/edge/corp:
  - Accepted ResolvedRefs Programmed
  - listener http (2) Accepted ResolvedRefs Programmed
  - listener https (2) Accepted ResolvedRefs Programmed
  - at 100.100.0.1 fd7a:115c:a1e0::1
  - Ready Serving, on the tailnet as corp.tail.example
  Gateway/shop/theirs: null
  GatewayClass//tailscale:
  - Accepted
  HTTPRoute/shop/partly:
  - 'on corp PartiallyInvalid=True UnsupportedValue, Dropped Rule, whose requests
    get 500 if its matches are valid or it has a policy: spec.rules[0]: the filter
    ExtensionRef is not supported; remove it; spec.rules[1]: error parsing regexp:
    missing closing ): `/(unclosed`; the syntax is RE2''s, which has no lookahead
    and no backreferences'
  - on corp Accepted ResolvedRefs
  HTTPRoute/shop/theirs: null
  HTTPRoute/shop/web:
  - on corp ResolvedRefs=False BackendNotFound, backend Service "shop/missing" does
    not exist; create it, or correct the name
  - on corp Accepted
  HTTPRoute/shop/wrong-host:
  - on corp Accepted=False NoMatchingListenerHostname, none of its hostnames fits
    that of a listener of Gateway "edge/corp"
  - on corp ResolvedRefs
  TCPRoute/shop/wrong-kind:
  - on corp Accepted=False NotAllowedByListeners, no listener of Gateway "edge/corp"
    takes a route of kind TCPRoute from namespace "shop"; see its protocol and allowedRoutes
  - on corp ResolvedRefs
tables:
  gateway:
    GRPCRoute/shop/orders:
      route:
        created: 2
        sites:
        - attachments:
          - hostnames:
            - orders.corp.example
            listener: Gateway/edge/corp/https
          rules:
          - matches:
            - path: /shop.Orders/Delete
              pathKind: exact
            - path: /shop.Health
            targets:
            - backend: Service/shop/web:80
              dialect: h2c
              weight: 1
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
    HTTPRoute/shop/partly:
      route:
        created: 1
        sites:
        - attachments:
          - hostnames:
            - ""
            listener: Gateway/edge/corp/http
          rules:
          - matches:
            - path: /auth
          - targets:
            - backend: Service/shop/web:80
              weight: 1
    HTTPRoute/shop/web:
      route:
        created: 0
        sites:
        - attachments:
          - hostnames:
            - shop.corp.example
            - shop.example
            listener: Gateway/edge/corp/http
          - hostnames:
            - shop.corp.example
            listener: Gateway/edge/corp/https
          rules:
          - filters:
              redirect:
                code: 301
                path:
                  replaces: path
                  with: /new
            matches:
            - headers:
              - name: x-beta
                value: "1"
              method: GET
              path: /old
              pathKind: exact
          - filters:
              rewrite:
                path:
                  replaces: prefix
                  with: /
            matches:
            - path: /api
            targets:
            - backend: Service/shop/web:80
              weight: 9
            - weight: 1
            timeouts:
              request: 10000000000
    Secret/edge/wildcard:
      certificate:
        chain: PEM
        key: PEM
    Service/shop/web:80:
      backend:
        endpoints:
        - 10.0.0.1:8080
        fallback: 10.96.0.5:80
