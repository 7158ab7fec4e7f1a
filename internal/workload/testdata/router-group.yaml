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
        - name: TS_INGRESS_PROXIES_CONFIG_PATH
          value: /etc/proxies/ingress-config.json
        - name: TS_SOCKET
          value: /var/run/tailscale/tailscaled.sock
        image: tailscale/tailscale:v1.106.5
        imagePullPolicy: Always
        lifecycle:
          preStop:
            exec:
              command:
              - /bin/sh
              - -c
              - for i in `seq 100`; do [ -e /var/run/router/drained ] && break; sleep
                0.2; done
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
        - mountPath: /var/run/tailscale
          name: tailscale
        - mountPath: /var/run/router
          name: router
      - args:
        - --fleet=edge
        - --proxy-socket=/var/run/tailscale/tailscaled.sock
        - --drained-file=/var/run/router/drained
        - --state-dir=/var/lib/router
        - --port=9003
        - --access-log=true
        command:
        - /router
        env:
        - name: POD_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
        - name: POD_UID
          valueFrom:
            fieldRef:
              fieldPath: metadata.uid
        - name: POD_IP
          valueFrom:
            fieldRef:
              fieldPath: status.podIP
        image: example.com/operator:v1
        name: router
        ports:
        - containerPort: 9003
          name: router
          protocol: TCP
        readinessProbe:
          httpGet:
            path: /readyz
            port: 9003
          periodSeconds: 10
          timeoutSeconds: 3
        resources:
          requests:
            cpu: 100m
            memory: 80Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsNonRoot: true
          runAsUser: 65531
          seccompProfile:
            type: RuntimeDefault
        startupProbe:
          failureThreshold: 900
          httpGet:
            path: /readyz
            port: 9003
          periodSeconds: 1
          timeoutSeconds: 3
        volumeMounts:
        - mountPath: /var/run/tailscale
          name: tailscale
          readOnly: true
        - mountPath: /var/run/router
          name: router
        - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
          name: router-token
          readOnly: true
        - mountPath: /var/lib/router
          name: router-state
      enableServiceLinks: false
      initContainers:
      - command:
        - /bin/sh
        - -c
        - echo 1 > /proc/sys/net/ipv4/ip_forward && if [ -e /proc/sys/net/ipv6/conf/all/forwarding
          ]; then echo 1 > /proc/sys/net/ipv6/conf/all/forwarding; fi
        image: tailscale/tailscale:v1.106.5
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
      terminationGracePeriodSeconds: 50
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
      - emptyDir: {}
        name: tailscale
      - emptyDir: {}
        name: router
      - name: router-token
        secret:
          items:
          - key: token
            path: token
          - key: ca.crt
            path: ca.crt
          - key: namespace
            path: namespace
          secretName: edge.router-token
      - emptyDir:
          medium: Memory
        name: router-state
  updateStrategy: {}
status:
  availableReplicas: 0
  replicas: 0
---
metadata:
  annotations:
    proxy.tailscale.com/parent-name: edge
  labels:
    app.kubernetes.io/managed-by: tailnet-operator
    tailscale.com/managed: "true"
    tailscale.com/parent-resource: edge
    tailscale.com/parent-resource-type: proxygroup
    tailscale.com/proxy-group: edge
  name: edge.router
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
    tailscale.com/proxy-group: edge
  name: edge.router
  namespace: tailscale
rules:
- apiGroups:
  - ""
  resourceNames:
  - edge.routes-0
  - edge.routes-1
  - edge.routes-2
  - edge.routes-3
  - edge.routes-4
  - edge.routes-5
  - edge.routes-6
  - edge.routes-7
  - edge.routes-8
  - edge.routes-9
  - edge.routes-10
  - edge.routes-11
  - edge.routes-12
  - edge.routes-13
  - edge.routes-14
  - edge.routes-15
  - edge.routes-16
  - edge.routes-17
  - edge.routes-18
  - edge.routes-19
  - edge.routes-20
  - edge.routes-21
  - edge.routes-22
  - edge.routes-23
  - edge.routes-24
  - edge.routes-25
  - edge.routes-26
  - edge.routes-27
  - edge.routes-28
  - edge.routes-29
  - edge.routes-30
  - edge.routes-31
  resources:
  - secrets
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resourceNames:
  - edge.router
  resources:
  - configmaps
  verbs:
  - patch
---
metadata:
  annotations:
    proxy.tailscale.com/parent-name: edge
  labels:
    app.kubernetes.io/managed-by: tailnet-operator
    tailscale.com/managed: "true"
    tailscale.com/parent-resource: edge
    tailscale.com/parent-resource-type: proxygroup
    tailscale.com/proxy-group: edge
  name: edge.router
  namespace: tailscale
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: edge.router
subjects:
- kind: ServiceAccount
  name: edge.router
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
    tailscale.com/proxy-group: edge
  name: edge.router
  namespace: tailscale
---
metadata:
  annotations:
    kubernetes.io/service-account.name: edge.router
    proxy.tailscale.com/parent-name: edge
  labels:
    app.kubernetes.io/managed-by: tailnet-operator
    tailscale.com/managed: "true"
    tailscale.com/parent-resource: edge
    tailscale.com/parent-resource-type: proxygroup
    tailscale.com/proxy-group: edge
    velero.io/exclude-from-backup: "true"
  name: edge.router-token
  namespace: tailscale
type: kubernetes.io/service-account-token
