metadata:
  annotations:
    proxy.tailscale.com/parent-name: edge
  labels:
    app.kubernetes.io/managed-by: tailnet-operator
    tailscale.com/managed: "true"
    tailscale.com/parent-resource: edge
    tailscale.com/parent-resource-type: proxygroup
  name: edge
  namespace: tailscale
---
metadata:
  annotations:
    proxy.tailscale.com/parent-name: edge
  labels:
    app.kubernetes.io/managed-by: tailnet-operator
    tailscale.com/managed: "true"
    tailscale.com/parent-resource: edge
    tailscale.com/parent-resource-type: proxygroup
  name: edge
  namespace: tailscale
rules:
- apiGroups:
  - ""
  resourceNames:
  - edge-0
  - edge-1
  - edge-2
  - edge-3
  - edge-4
  - edge-5
  - edge-6
  - edge-7
  resources:
  - secrets
  verbs:
  - get
  - patch
  - update
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - list
---
metadata:
  annotations:
    proxy.tailscale.com/parent-name: edge
  labels:
    app.kubernetes.io/managed-by: tailnet-operator
    tailscale.com/managed: "true"
    tailscale.com/parent-resource: edge
    tailscale.com/parent-resource-type: proxygroup
    velero.io/exclude-from-backup: "true"
  name: edge
  namespace: tailscale
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: edge
subjects:
- kind: ServiceAccount
  name: edge
  namespace: tailscale
---
metadata:
  annotations:
    proxy.tailscale.com/parent-name: edge
  labels:
    app.kubernetes.io/managed-by: tailnet-operator
    tailscale.com/managed: "true"
    tailscale.com/parent-resource: edge
    tailscale.com/parent-resource-type: proxygroup
  name: edge
  namespace: tailscale
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/managed-by: tailnet-operator
      tailscale.com/managed: "true"
      tailscale.com/parent-resource: edge
      tailscale.com/parent-resource-type: proxygroup
  unhealthyPodEvictionPolicy: AlwaysAllow
status:
  currentHealthy: 0
  desiredHealthy: 0
  disruptionsAllowed: 0
  expectedPods: 0
---
metadata:
  annotations:
    proxy.tailscale.com/parent-name: edge
  labels:
    app.kubernetes.io/managed-by: tailnet-operator
    tailscale.com/managed: "true"
    tailscale.com/parent-resource: edge
    tailscale.com/parent-resource-type: proxygroup
    velero.io/exclude-from-backup: "true"
  name: edge
  namespace: tailscale
spec:
  minReadySeconds: 3
  podManagementPolicy: Parallel
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/managed-by: tailnet-operator
      tailscale.com/managed: "true"
      tailscale.com/parent-resource: edge
      tailscale.com/parent-resource-type: proxygroup
  serviceName: edge
  template:
    metadata:
      annotations:
        proxy.tailscale.com/parent-name: edge
      labels:
        app.kubernetes.io/managed-by: tailnet-operator
        tailscale.com/managed: "true"
        tailscale.com/parent-resource: edge
        tailscale.com/parent-resource-type: proxygroup
    spec:
      containers:
      - env:
        - name: POD_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        - name: POD_UID
          valueFrom:
            fieldRef:
              fieldPath: metadata.uid
        - name: POD_IP
          valueFrom:
            fieldRef:
              fieldPath: status.podIP
        - name: POD_IPS
          valueFrom:
            fieldRef:
              fieldPath: status.podIPs
        - name: TS_INTERNAL_APP
          value: k8s-operator-proxygroup-ingress
        - name: TS_USERSPACE
          value: "false"
        - name: TS_KUBE_SECRET
          value: $(POD_NAME)
        - name: TS_EXPERIMENTAL_VERSIONED_CONFIG_DIR
          value: /etc/tsconfig/$(POD_NAME)
        - name: TS_EXPERIMENTAL_SERVICE_AUTO_ADVERTISEMENT
          value: "false"
        - name: TS_ENABLE_HEALTH_CHECK
          value: "true"
        - name: TS_LOCAL_ADDR_PORT
          value: $(POD_IP):9002
        - name: TS_DEBUG_FIREWALL_MODE
          value: auto
        - name: TS_SERVE_CONFIG
          value: /etc/proxies/serve-config.json
        - name: TS_EXPERIMENTAL_CERT_SHARE
          value: "true"
        - name: TS_DEBUG_ACME_FORCE_RENEWAL
          value: "true"
        - name: TS_INGRESS_PROXIES_CONFIG_PATH
          value: /etc/proxies/ingress-config.json
        image: tailscale/tailscale:v1.102.5
        imagePullPolicy: Always
        name: tailscale
        readinessProbe:
          httpGet:
            path: /healthz
            port: 9002
          periodSeconds: 10
          timeoutSeconds: 3
        resources:
          requests:
            cpu: 100m
            memory: 64Mi
        securityContext:
          privileged: true
        startupProbe:
          failureThreshold: 900
          httpGet:
            path: /healthz
            port: 9002
          periodSeconds: 1
          timeoutSeconds: 3
        volumeMounts:
        - mountPath: /etc/tsconfig/edge-0
          name: config-0
          readOnly: true
        - mountPath: /etc/tsconfig/edge-1
          name: config-1
          readOnly: true
        - mountPath: /etc/tsconfig/edge-2
          name: config-2
          readOnly: true
        - mountPath: /etc/tsconfig/edge-3
          name: config-3
          readOnly: true
        - mountPath: /etc/tsconfig/edge-4
          name: config-4
          readOnly: true
        - mountPath: /etc/tsconfig/edge-5
          name: config-5
          readOnly: true
        - mountPath: /etc/tsconfig/edge-6
          name: config-6
          readOnly: true
        - mountPath: /etc/tsconfig/edge-7
          name: config-7
          readOnly: true
        - mountPath: /etc/proxies
          name: shared
          readOnly: true
      enableServiceLinks: false
      initContainers:
      - command:
        - /bin/sh
        - -c
        - echo 1 > /proc/sys/net/ipv4/ip_forward && if [ -e /proc/sys/net/ipv6/conf/all/forwarding
          ]; then echo 1 > /proc/sys/net/ipv6/conf/all/forwarding; fi
        image: tailscale/tailscale:v1.102.5
        imagePullPolicy: Always
        name: sysctler
        resources:
          requests:
            cpu: 100m
            memory: 64Mi
        securityContext:
          privileged: true
      readinessGates:
      - conditionType: ha-ingress.tailscale.com/serving
      serviceAccountName: edge
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            app.kubernetes.io/managed-by: tailnet-operator
            tailscale.com/managed: "true"
            tailscale.com/parent-resource: edge
            tailscale.com/parent-resource-type: proxygroup
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      - labelSelector:
          matchLabels:
            app.kubernetes.io/managed-by: tailnet-operator
            tailscale.com/managed: "true"
            tailscale.com/parent-resource: edge
            tailscale.com/parent-resource-type: proxygroup
        maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
      volumes:
      - name: config-0
        secret:
          optional: true
          secretName: edge-0-config
      - name: config-1
        secret:
          optional: true
          secretName: edge-1-config
      - name: config-2
        secret:
          optional: true
          secretName: edge-2-config
      - name: config-3
        secret:
          optional: true
          secretName: edge-3-config
      - name: config-4
        secret:
          optional: true
          secretName: edge-4-config
      - name: config-5
        secret:
          optional: true
          secretName: edge-5-config
      - name: config-6
        secret:
          optional: true
          secretName: edge-6-config
      - name: config-7
        secret:
          optional: true
          secretName: edge-7-config
      - configMap:
          name: edge-ingress-config
          optional: true
        name: shared
  updateStrategy: {}
status:
  availableReplicas: 0
  replicas: 0
