statuses:
  AccessPolicy/edge/staff:
  - on corp Accepted
  - Ready Enforced, the router enforces it
  AccessPolicy/shop/admin:
  - on corp Accepted=False TargetNotFound, HTTPRoute "shop/renamed" has no listener
    or rule named "admin", so all of its traffic is refused; correct the sectionName
  - Stalled TargetNotFound, HTTPRoute "shop/renamed" has no listener or rule named
    "admin", so all of its traffic is refused; correct the sectionName
  AccessPolicy/shop/early:
  - on later Accepted=False TargetNotFound, HTTPRoute "shop/later" does not exist;
    the policy applies as soon as a router serves it
  - Stalled TargetNotFound, HTTPRoute "shop/later" does not exist; the policy applies
    as soon as a router serves it
  AccessPolicy/shop/invalid:
  - 'on corp Accepted=False Invalid, it refuses everyone until it is corrected: spec.allow[0].users[0]:
    Invalid value: "group:sre": is a group, which the tailnet does not tell a device
    of; grant the group a capability, and allow that'
  - on theirs Accepted=False NotEnforced, HTTPRoute "shop/partly" is NOT protected
    on its parent Gateway "shop/theirs", which this operator does not serve; remove
    that parentRef
  - Stalled NotEnforced, HTTPRoute "shop/partly" is NOT protected on its parent Gateway
    "shop/theirs", which this operator does not serve; remove that parentRef
  AccessPolicy/shop/partly:
  - on corp Accepted
  - on theirs Accepted=False NotEnforced, HTTPRoute "shop/partly" is NOT protected
    on its parent Gateway "shop/theirs", which this operator does not serve; remove
    that parentRef
  - Stalled NotEnforced, HTTPRoute "shop/partly" is NOT protected on its parent Gateway
    "shop/theirs", which this operator does not serve; remove that parentRef
  AccessPolicy/shop/plain:
  - on plain Accepted=False NotEnforced, Ingress "shop/plain" is NOT protected, because
    no router serves it; give it an IngressClass whose parameters name a Gateway
  - Stalled NotEnforced, Ingress "shop/plain" is NOT protected, because no router
    serves it; give it an IngressClass whose parameters name a Gateway
  AccessPolicy/shop/reports:
  - on corp Accepted
  - Ready Enforced, the router enforces it
  Gateway/edge/corp:
  - Accepted ResolvedRefs Programmed
  - listener http (3) Accepted ResolvedRefs Programmed
  - listener https (1) Accepted ResolvedRefs Programmed
  - at 100.100.0.1 fd7a:115c:a1e0::1
  - Ready Serving, on the tailnet as corp.tail.example
  GatewayClass//tailscale:
  - Accepted
  HTTPRoute/shop/partly:
  - on corp Accepted ResolvedRefs
  HTTPRoute/shop/renamed:
  - on corp Accepted ResolvedRefs
  HTTPRoute/shop/reports:
  - 'on corp Accepted=False UnsupportedValue, spec.rules[0]: error parsing regexp:
    invalid or unsupported Perl syntax: `(?!`; the syntax is RE2''s, which has no
    lookahead and no backreferences'
  - on corp ResolvedRefs
  HTTPRoute/shop/web:
  - on corp Accepted ResolvedRefs
tables:
  gateway:
    AccessPolicy/edge/staff:
      policy:
        tags:
        - tag:ci
        users:
        - '*@corp.example'
    AccessPolicy/shop/admin:
      policy:
        capabilities:
        - match:
            role: sre
          name: corp.example/cap/shop
        forward:
        - corp.example/cap/shop
    AccessPolicy/shop/invalid:
      policy: {}
    AccessPolicy/shop/partly:
      policy:
        users:
        - '*'
    AccessPolicy/shop/reports:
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
    HTTPRoute/shop/partly:
      route:
        created: 4
        sites:
        - attachments:
          - hostnames:
            - ""
            listener: Gateway/edge/corp/http
          rules:
          - policies:
            - name: AccessPolicy/shop/partly
            - name: AccessPolicy/shop/invalid
            targets:
            - backend: Service/shop/web:80
              weight: 1
    HTTPRoute/shop/renamed:
      route:
        created: 3
        sites:
        - attachments:
          - hostnames:
            - ""
            listener: Gateway/edge/corp/http
          rules:
          - policies:
            - name: AccessPolicy/shop/admin
              shut: true
            targets:
            - backend: Service/shop/web:80
              weight: 1
    HTTPRoute/shop/reports:
      route:
        created: 10
        sites:
        - attachments:
          - hostnames:
            - shop.corp.example
            listener: Gateway/edge/corp/http
          rules:
          - matches:
            - path: /reports
            - path: /reports/(?s:.*)
              pathKind: regexp
            policies:
            - name: AccessPolicy/shop/reports
    HTTPRoute/shop/web:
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
            policies:
            - name: AccessPolicy/edge/staff
          rules:
          - matches:
            - path: /admin
            policies:
            - name: AccessPolicy/shop/admin
            targets:
            - backend: Service/shop/web:80
              weight: 1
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
