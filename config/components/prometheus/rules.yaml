apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: tailnet-operator
  namespace: tailnet-operator-system
  labels:
    app.kubernetes.io/name: tailnet-operator
spec:
  groups:
  - name: tailnet-operator
    rules:
    - alert: TailnetOperatorHasNoLeader
      expr: absent(leader_election_master_status{name="tailnet-operator.tailscale.com"} == 1)
      for: 5m
      labels: {severity: critical}
      annotations:
        summary: No replica of the operator is leading, or none can be scraped.
        description: Existing proxies keep serving, but no change is applied, and a ProxyGroup's new Pods stay unready. Check the Pods in tailnet-operator-system.
    - alert: TailnetObjectsStalled
      expr: sum by (kind, reason) (tailnet_operator_objects{state="Stalled"}) > 0
      for: 5m
      labels: {severity: warning}
      annotations:
        summary: '{{ $value }} objects of kind {{ $labels.kind }} need someone to act: {{ $labels.reason }}.'
        description: The object's Ready condition, or its latest Event, names the cause and the fix.
    - alert: TailnetDevicesInDoubt
      expr: sum by (reason) (tailnet_operator_objects{reason=~"WrongTailnet|DevicesMissing"}) > 0
      for: 1m
      labels: {severity: critical}
      annotations:
        summary: 'The operator cannot find the devices of {{ $value }} objects, and changes nothing: {{ $labels.reason }}.'
        description: The operator's credentials are for another tailnet, or many devices disappeared at once. The Ready condition of an affected object gives the fix for each case.
    - alert: TailnetCredentialsUnusable
      expr: sum by (tailnet, reason) (tailnet_operator_credentials_problem) > 0
      for: 5m
      labels: {severity: critical}
      annotations:
        summary: 'The operator cannot use the credentials of {{ if $labels.tailnet }}Tailnet {{ $labels.tailnet }}{{ else }}the default tailnet{{ end }}: {{ $labels.reason }}.'
        description: Existing proxies keep serving, but none can join or leave the tailnet, and no Tailscale Service can change. The operator's log names the Secret and what is wrong with it.
    - alert: TailnetObjectsNotReady
      expr: sum by (kind, reason) (tailnet_operator_objects{state=~"Progressing|Failing"}) > 0
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: '{{ $value }} objects of kind {{ $labels.kind }} have been waiting for 15 minutes: {{ $labels.reason }}.'
        description: The object's Ready condition, or its latest Event, says what it is waiting for.
    - alert: TailnetConfigPropagationSlow
      expr: histogram_quantile(0.9, sum by (config, le) (rate(tailnet_operator_config_propagation_seconds_bucket[15m]))) > 30
      for: 30m
      labels: {severity: warning}
      annotations:
        summary: Proxies take over 30 s to load their {{ $labels.config }} config.
        description: Their kubelets or the API server may be overloaded, or something keeps the operator from annotating their Pods.
    - alert: TailnetAdminAPIFailing
      expr: |
        sum by (tailnet) (rate(tailnet_operator_admin_api_requests_total{code=~"none|401|429|5.."}[10m]))
          / sum by (tailnet) (rate(tailnet_operator_admin_api_requests_total[10m])) > 0.25
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: '{{ $value | humanizePercentage }} of the calls to the admin API fail.'
        description: Existing proxies keep serving, but none can join or leave the tailnet. Check the credentials, the operator's network and Tailscale's status page.
    - alert: TailnetAdminAPISlow
      expr: histogram_quantile(0.9, sum by (tailnet, le) (rate(tailnet_operator_admin_api_request_duration_seconds_bucket[10m]))) > 5
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: Calls to the admin API take over 5 s.
        description: The operator gives up on a call after 10 s.
    - alert: TailnetCertificateExpiring
      # A proxy renews a certificate when a third of its lifetime is left, which for Let's Encrypt
      # is weeks before this alert fires.
      expr: min by (proxy_group, domain) (tailnet_operator_certificate_expiry_timestamp_seconds) - time() < 10 * 86400
      for: 1h
      labels: {severity: warning}
      annotations:
        summary: The certificate of {{ $labels.domain }} expires in {{ $value | humanizeDuration }}.
        description: The {{ with $labels.proxy_group }}first replica of ProxyGroup {{ . }}{{ else }}proxy of its Ingress{{ end }} has not renewed it. Its log says why.
    - alert: TailnetAccessPolicyNotEnforced
      expr: sum(tailnet_operator_objects{kind="AccessPolicy", reason="NotEnforced"}) > 0
      for: 1m
      labels: {severity: critical}
      annotations:
        summary: '{{ $value }} AccessPolicies have a target that they do not protect.'
        description: Traffic reaches the target without passing a router. `kubectl get accesspolicies -A` shows which, and its Ready condition gives the fix.
  - name: tailnet-router
    rules:
    - alert: TailnetRouteFailing
      expr: |
        sum by (route) (rate(tailnet_router_requests_total{code="5xx"}[5m]))
          / (sum by (route) (rate(tailnet_router_requests_total[5m])) > 0.1) > 0.05
      for: 10m
      labels: {severity: warning}
      annotations:
        summary: '{{ $value | humanizePercentage }} of the requests for {{ $labels.route }} get a 5xx.'
        description: The route's status names a backend that is invalid, and the router's access log has the cause of each 502 and 504.
    - alert: TailnetRouteSlow
      expr: histogram_quantile(0.5, sum by (route, le) (rate(tailnet_router_request_duration_seconds_bucket[5m]))) > 2.5
      for: 15m
      labels: {severity: info}
      annotations:
        summary: Half of the requests for {{ $labels.route }} take over 2.5 s.
        description: The time runs until the end of the response, so silence this for a route of downloads or event streams.
    - alert: TailnetRouterFull
      expr: sum by (pod) (rate(tailnet_router_connections_refused_total[5m])) > 0
      for: 5m
      labels: {severity: warning}
      annotations:
        summary: The router of {{ $labels.pod }} turns connections away.
        description: One caller has 2,048 connections open, or all have 16,384. The access log shows who calls most.
