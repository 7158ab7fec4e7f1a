# The API server evaluates these conditions itself, so requests that they exclude are admitted even while
# the operator is down.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: tailnet-operator-validating-webhook-configuration
webhooks:
- name: proxyclass.proxy.tailscale.com
  matchConditions: &ownKind
  - name: spec-changed
    expression: request.operation == 'CREATE' || object.spec != oldObject.spec
  # The operator's own writes must not depend on its webhook, and its reconcilers run the same checks. Its namespace
  # can be changed, and a tenant can create a ServiceAccount of the same name, so it is recognised by a permission too.
  # Whoever has that permission could turn these webhooks off anyway.
  - &notOurs
    name: not-the-operator
    expression: >-
      !(request.userInfo.username.endsWith(':tailnet-operator-controller-manager') &&
      authorizer.group('admissionregistration.k8s.io').resource('validatingwebhookconfigurations')
      .name('tailnet-operator-validating-webhook-configuration').check('patch').allowed())
- name: proxyclass.tailscale.com
  matchConditions: *ownKind
- name: proxygroup.proxy.tailscale.com
  matchConditions: *ownKind
- name: proxygroup.tailscale.com
  matchConditions: *ownKind
- name: connector.proxy.tailscale.com
  matchConditions: *ownKind
- name: connector.tailscale.com
  matchConditions: *ownKind
- name: recorder.proxy.tailscale.com
  matchConditions: *ownKind
- name: recorder.tailscale.com
  matchConditions: *ownKind
- name: peerrelay.proxy.tailscale.com
  matchConditions: *ownKind
- name: peerrelay.tailscale.com
  matchConditions: *ownKind
- name: tailnet.proxy.tailscale.com
  matchConditions: *ownKind
- name: tailnet.tailscale.com
  matchConditions: *ownKind
- name: tailscaleservice.ha-ingress.tailscale.com
  matchConditions: *ownKind
- name: accesspolicy.ha-ingress.tailscale.com
  matchConditions: *ownKind
- name: dnsconfig.dns.tailscale.com
  matchConditions: *ownKind
- name: dnsconfig.tailscale.com
  matchConditions: *ownKind
- name: service.proxy.tailscale.com
  matchConditions:
  # A load balancer with no class is the operator's if it runs with --default-load-balancer.
  - name: mentions-tailscale
    expression: >-
      object.spec.?loadBalancerClass.orValue('').contains('tailscale') ||
      (object.spec.?type.orValue('') == 'LoadBalancer' && !has(object.spec.loadBalancerClass)) ||
      object.metadata.?annotations.orValue({}).exists(key, key.startsWith('tailscale.')) ||
      object.metadata.?labels.orValue({}).exists(key, key.startsWith('tailscale.'))
  - name: not-generated
    expression: "!('tailscale.com/managed' in object.metadata.?labels.orValue({}))"
  - *notOurs
- name: ingress.proxy.tailscale.com
  matchConditions:
  - name: mentions-tailscale
    expression: >-
      object.spec.?ingressClassName.orValue('').contains('tailscale') ||
      object.metadata.?annotations[?'kubernetes.io/ingress.class'].orValue('').contains('tailscale') ||
      object.metadata.?annotations.orValue({}).exists(key, key.startsWith('tailscale.')) ||
      object.metadata.?labels.orValue({}).exists(key, key.startsWith('tailscale.'))
  - *notOurs
- name: ingressclass.proxy.tailscale.com
  matchConditions:
  - name: mentions-tailscale
    expression: >-
      object.metadata.?name.orValue('').contains('tailscale') ||
      object.spec.?controller.orValue('').contains('tailscale')
