# The input of the golden files named *-class.yaml: a ProxyClass spec with every setting that shapes a Pod.
useLetsEncryptStagingEnvironment: true
statefulSet:
  labels: {team: shop, tailscale.com/parent-resource: ignored}
  annotations: {example.com/on: statefulset}
  pod:
    labels: {tier: edge, app.kubernetes.io/managed-by: ignored}
    annotations: {example.com/on: pod}
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: edge, operator: Exists}]}]
    tolerations: [{key: edge, operator: Exists}]
    topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
    nodeName: node-1
    nodeSelector: {kubernetes.io/os: linux}
    priorityClassName: critical
    securityContext: {fsGroup: 2000}
    imagePullSecrets: [{name: registry}]
    dnsPolicy: None
    dnsConfig: {nameservers: [10.0.0.10]}
    tailscaleContainer:
      image: ghcr.io/tailscale/tailscale:v1.102.4
      imagePullPolicy: IfNotPresent
      env: [{name: TS_INTERNAL_APP, value: replaced}, {name: EXTRA, value: $(POD_NAME)}]
      resources: {requests: {cpu: 100m}, limits: {memory: 1Gi}}
      securityContext: {capabilities: {add: [NET_ADMIN]}}
      debug: {enable: true}
    tailscaleInitContainer:
      image: busybox:1.36.1
      imagePullPolicy: Never
      resources: {limits: {memory: 16Mi}}
