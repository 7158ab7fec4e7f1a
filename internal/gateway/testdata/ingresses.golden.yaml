statuses:
  AccessPolicy/shop/rewrite:
  - on corp Accepted
  - Ready Enforced, the router enforces it
  Gateway/edge/corp:
  - Accepted ResolvedRefs Programmed
  - listener http (3) Accepted ResolvedRefs Programmed
  - listener https (2) Accepted ResolvedRefs Programmed
  - at 100.100.0.1 fd7a:115c:a1e0::1
  - Ready Serving, on the tailnet as corp.tail.example
  GatewayClass//tailscale:
  - Accepted
  Ingress/shop/canary:
  - at 100.100.0.1 fd7a:115c:a1e0::1
  - Ready Serving, it is a route of Gateway "edge/corp"
  Ingress/shop/restricted:
  - 'Stalled Invalid, it is not served: the router cannot enforce the annotation nginx.ingress.kubernetes.io/auth-url;
    write an AccessPolicy for this Ingress, which admits callers by their tailnet
    identity, and then remove the annotation'
  Ingress/shop/rewrite:
  - at 100.100.0.1 fd7a:115c:a1e0::1
  - Ready Serving, it is a route of Gateway "edge/corp"
  Ingress/shop/web:
  - at 100.100.0.1 fd7a:115c:a1e0::1
  - Ready Serving, it is a route of Gateway "edge/corp"
  - 'metadata.annotations[nginx.ingress.kubernetes.io/affinity]: has no effect: the
    router has no such setting, or the annotation that turns it on is missing'
tables:
  gateway:
    AccessPolicy/shop/rewrite:
      policy:
        tags:
        - tag:ci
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
    Ingress/shop/restricted:
      route:
        created: 6
        sites:
        - attachments:
          - hostnames:
            - api.example
            listener: Gateway/edge/corp/http
          rules:
          - matches:
            - path: /v1/admin
            policies:
            - name: Ingress/shop/restricted
              shut: true
    Ingress/shop/rewrite:
      route:
        created: 5
        sites:
        - attachments:
          - hostnames:
            - api.example
            listener: Gateway/edge/corp/http
          rules:
          - filters:
              rewrite:
                path:
                  replaces: expansion
                  with: /${2}
            matches:
            - path: (?:/v1(/|$)(.*))(?s:.*)
              pathKind: regexp
            policies:
            - name: AccessPolicy/shop/rewrite
            targets:
            - backend: Service/shop/web:80
              weight: 1
    Ingress/shop/web:
      route:
        created: 1
        sites:
        - attachments:
          - hostnames:
            - shop.corp.example
            listener: Gateway/edge/corp/http
          - hostnames:
            - shop.corp.example
            listener: Gateway/edge/corp/https
          certificate: Secret/shop/own
          rules:
          - matches:
            - path: /
            maxBody: 1048576
            requireHTTPS: true
            targets:
            - backend: Service/shop/web:80
              weight: 90
            - backend: Service/shop/next:80
              weight: 10
        - attachments:
          - hostnames:
            - '*.shop.example'
            listener: Gateway/edge/corp/http
          oneLabel: true
          rules:
          - matches:
            - path: /exact
              pathKind: exact
            maxBody: 1048576
            targets:
            - backend: Service/shop/web:80
              weight: 1
    Secret/edge/wildcard:
      certificate:
        chain: PEM
        key: PEM
    Secret/shop/own:
      certificate:
        chain: PEM
        key: PEM
    Service/shop/next:80:
      backend: {}
    Service/shop/web:80:
      backend:
        endpoints:
        - 10.0.0.1:8080
        fallback: 10.96.0.5:80
