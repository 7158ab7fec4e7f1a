# For `promtool test rules`. `make test-alerts` writes the groups of rules.yaml to the file that is named here.
rule_files: [../../../bin/alerts.yaml]
tests:
- name: a route that fails
  interval: 1m
  input_series:
  - {series: 'tailnet_router_requests_total{route="HTTPRoute/shop/web", code="2xx", pod="gateway-0"}', values: 0+480x30}
  - {series: 'tailnet_router_requests_total{route="HTTPRoute/shop/web", code="5xx", pod="gateway-1"}', values: 0+120x30}
  # Refusals are no failures, and a route with next to no traffic proves nothing.
  - {series: 'tailnet_router_requests_total{route="HTTPRoute/shop/admin", code="4xx", pod="gateway-0"}', values: 0+600x30}
  - {series: 'tailnet_router_requests_total{route="HTTPRoute/shop/idle", code="5xx", pod="gateway-0"}', values: 0+1x30}
  alert_rule_test:
  - {eval_time: 5m, alertname: TailnetRouteFailing}
  - eval_time: 20m
    alertname: TailnetRouteFailing
    exp_alerts:
    - exp_labels: {severity: warning, route: HTTPRoute/shop/web}
      exp_annotations:
        summary: 20% of the requests for HTTPRoute/shop/web get a 5xx.
        description: The route's status names a backend that is invalid, and the router's access log has the cause of each 502 and 504.
- name: a route that is slow
  interval: 1m
  input_series:
  - {series: 'tailnet_router_request_duration_seconds_bucket{route="HTTPRoute/shop/web", le="2.5"}', values: 0+10x30}
  - {series: 'tailnet_router_request_duration_seconds_bucket{route="HTTPRoute/shop/web", le="10"}', values: 0+60x30}
  - {series: 'tailnet_router_request_duration_seconds_bucket{route="HTTPRoute/shop/web", le="+Inf"}', values: 0+60x30}
  - {series: 'tailnet_router_request_duration_seconds_bucket{route="HTTPRoute/shop/fast", le="2.5"}', values: 0+59x30}
  - {series: 'tailnet_router_request_duration_seconds_bucket{route="HTTPRoute/shop/fast", le="10"}', values: 0+60x30}
  - {series: 'tailnet_router_request_duration_seconds_bucket{route="HTTPRoute/shop/fast", le="+Inf"}', values: 0+60x30}
  alert_rule_test:
  - eval_time: 25m
    alertname: TailnetRouteSlow
    exp_alerts:
    - exp_labels: {severity: info, route: HTTPRoute/shop/web}
      exp_annotations:
        summary: Half of the requests for HTTPRoute/shop/web take over 2.5 s.
        description: The time runs until the end of the response, so silence this for a route of downloads or event streams.
- name: a router that turns connections away, and then stops
  interval: 1m
  input_series:
  - {series: 'tailnet_router_connections_refused_total{pod="gateway-0"}', values: 0+5x10 50x20}
  - {series: 'tailnet_router_connections_refused_total{pod="gateway-1"}', values: 0x30}
  alert_rule_test:
  - eval_time: 10m
    alertname: TailnetRouterFull
    exp_alerts:
    - exp_labels: {severity: warning, pod: gateway-0}
      exp_annotations:
        summary: The router of gateway-0 turns connections away.
        description: One caller has 2,048 connections open, or all have 16,384. The access log shows who calls most.
  - {eval_time: 20m, alertname: TailnetRouterFull}
- name: an AccessPolicy that is not enforced
  interval: 1m
  input_series:
  - {series: 'tailnet_operator_objects{kind="AccessPolicy", state="Stalled", reason="NotEnforced"}', values: 2x10}
  - {series: 'tailnet_operator_objects{kind="AccessPolicy", state="Stalled", reason="TargetNotFound"}', values: 1x10}
  alert_rule_test:
  - eval_time: 3m
    alertname: TailnetAccessPolicyNotEnforced
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations:
        summary: 2 AccessPolicies have a target that they do not protect.
        description: Traffic reaches the target without passing a router. `kubectl get accesspolicies -A` shows which, and its Ready condition gives the fix.
