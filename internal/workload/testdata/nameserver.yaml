metadata:
  annotations:
    proxy.tailscale.com/parent-name: ts-dns
  labels:
    app: nameserver
    app.kubernetes.io/component: nameserver
    app.kubernetes.io/managed-by: tailnet-operator
    app.kubernetes.io/name: tailscale
    tailscale.com/managed: "true"
    tailscale.com/parent-resource: ts-dns
    tailscale.com/parent-resource-type: nameserver
  name: nameserver
  namespace: tailscale
---
metadata:
  annotations:
    proxy.tailscale.com/parent-name: ts-dns
  labels:
    app: nameserver
    app.kubernetes.io/component: nameserver
    app.kubernetes.io/managed-by: tailnet-operator
    app.kubernetes.io/name: tailscale
    tailscale.com/managed: "true"
    tailscale.com/parent-resource: ts-dns
    tailscale.com/parent-resource-type: nameserver
  name: dnsrecords
  namespace: tailscale
---
metadata:
  annotations:
    proxy.tailscale.com/parent-name: ts-dns
  labels:
    app: nameserver
    app.kubernetes.io/component: nameserver
    app.kubernetes.io/managed-by: tailnet-operator
    app.kubernetes.io/name: tailscale
    tailscale.com/managed: "true"
    tailscale.com/parent-resource: ts-dns
    tailscale.com/parent-resource-type: nameserver
    velero.io/exclude-from-backup: "true"
  name: nameserver
  namespace: tailscale
spec:
  ports:
  - name: udp
    port: 53
    protocol: UDP
    targetPort: 1053
  - name: tcp
    port: 53
    protocol: TCP
    targetPort: 1053
  selector:
    app: nameserver
status:
  loadBalancer: {}
---
metadata:
  annotations:
    proxy.tailscale.com/parent-name: ts-dns
  labels:
    app: nameserver
    app.kubernetes.io/component: nameserver
    app.kubernetes.io/managed-by: tailnet-operator
    app.kubernetes.io/name: tailscale
    tailscale.com/managed: "true"
    tailscale.com/parent-resource: ts-dns
    tailscale.com/parent-resource-type: nameserver
  name: nameserver
  namespace: tailscale
spec:
  replicas: 1
  selector:
    matchLabels:
      app: nameserver
  strategy: {}
  template:
    metadata:
      annotations:
        proxy.tailscale.com/parent-name: ts-dns
      labels:
        app: nameserver
        app.kubernetes.io/component: nameserver
        app.kubernetes.io/managed-by: tailnet-operator
        app.kubernetes.io/name: tailscale
        tailscale.com/managed: "true"
        tailscale.com/parent-resource: ts-dns
        tailscale.com/parent-resource-type: nameserver
    spec:
      automountServiceAccountToken: false
      containers:
      - command:
        - /nameserver
        - --zones=ts.net,vpn.example
        image: operator:v1
        name: nameserver
        ports:
        - containerPort: 1053
          name: udp
          protocol: UDP
        - containerPort: 1053
          name: tcp
          protocol: TCP
        - containerPort: 8080
          name: metrics
          protocol: TCP
        readinessProbe:
          httpGet:
            path: /readyz
            port: 8080
          periodSeconds: 10
          timeoutSeconds: 3
        resources:
          requests:
            cpu: 10m
            memory: 32Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsNonRoot: true
          runAsUser: 65532
          seccompProfile:
            type: RuntimeDefault
        startupProbe:
          failureThreshold: 120
          httpGet:
            path: /readyz
            port: 8080
          periodSeconds: 1
          timeoutSeconds: 3
        volumeMounts:
        - mountPath: /config
          name: records
          readOnly: true
      enableServiceLinks: false
      serviceAccountName: nameserver
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            app: nameserver
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      - labelSelector:
          matchLabels:
            app: nameserver
        maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
      volumes:
      - configMap:
          name: dnsrecords
          optional: true
        name: records
status: {}
