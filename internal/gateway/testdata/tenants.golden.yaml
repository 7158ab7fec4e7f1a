statuses:
  AccessPolicy/shop/second:
  - on corp Accepted
  - Ready Enforced, the router enforces it
  Gateway/edge/corp:
  - Accepted ResolvedRefs Programmed
  - listener http (0) Accepted ResolvedRefs Programmed
  - listener https (1) Accepted ResolvedRefs Programmed
  - at 100.100.0.1 fd7a:115c:a1e0::1
  - Ready Serving, on the tailnet as corp.tail.example
  GatewayClass//tailscale:
  - Accepted
  HTTPRoute/blog/web:
  - on corp Accepted=False NotAllowedByListeners, the namespace's ProxyGroupPolicies
    do not allow ProxyGroup "gateway"; they allow [another]
  - on corp ResolvedRefs
  HTTPRoute/shop/every-host:
  - on corp Accepted=False NotAllowedByListeners, the namespace's ProxyGroupPolicies
    do not allow every hostname; set one that matches [shop.corp.example]
  - on corp ResolvedRefs
  - the namespace's ProxyGroupPolicies do not allow every hostname; set one that matches
    [shop.corp.example]
  HTTPRoute/shop/second:
  - on corp Accepted=False ProxyGroupFull, namespace "shop" would pass the 1 routes
    on ProxyGroup "gateway" that its ProxyGroupPolicies allow, of which this object
    needs 1; remove some routes, or have an admin raise spec.maxRoutes
  - on corp ResolvedRefs
  HTTPRoute/shop/web:
  - on corp Accepted ResolvedRefs
  - the namespace's ProxyGroupPolicies do not allow the hostname "bank.corp.example";
    choose one that matches [shop.corp.example]
tables:
  gateway:
    AccessPolicy/shop/second:
      policy:
        users:
        - '*'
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
    HTTPRoute/shop/second (no room):
      route:
        created: 2
        sites:
        - attachments:
          - hostnames:
            - shop.corp.example
            listener: Gateway/edge/corp/https
          rules:
          - policies:
            - name: AccessPolicy/shop/second
    HTTPRoute/shop/web:
      route:
        created: 1
        sites:
        - attachments:
          - hostnames:
            - shop.corp.example
            listener: Gateway/edge/corp/https
          rules:
          - targets:
            - backend: Service/shop/web:80
              weight: 1
    Secret/edge/wildcard:
      certificate:
        chain: PEM
        key: PEM
    Service/shop/web:80:
      backend:
        endpoints:
        - 10.0.0.1:8080
        fallback: 10.96.0.5:80
