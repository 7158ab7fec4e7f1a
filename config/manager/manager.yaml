apiVersion: apps/v1
kind: Deployment
metadata:
  name: tailnet-operator-controller-manager
  namespace: tailnet-operator-system
spec:
  # One replica is the leader. Both serve webhooks, and the standby keeps its caches warm for a failover.
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: tailnet-operator
      control-plane: controller-manager
  template:
    metadata:
      labels:
        app.kubernetes.io/name: tailnet-operator
        control-plane: controller-manager
    spec:
      serviceAccountName: tailnet-operator-controller-manager
      terminationGracePeriodSeconds: 15
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: tailnet-operator
            control-plane: controller-manager
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: manager
        image: ghcr.io/tailnet-operator/tailnet-operator:latest
        command: [/manager]
        args:
        - --leader-elect
        - --metrics-bind-address=:8443
        env:
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
        - name: POD_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        - name: POD_IP
          valueFrom:
            fieldRef:
              fieldPath: status.podIP
        - name: OPERATOR_SERVICE_ACCOUNT_NAME
          valueFrom:
            fieldRef:
              fieldPath: spec.serviceAccountName
        ports:
        - {name: health, containerPort: 8081, protocol: TCP}
        - {name: metrics, containerPort: 8443, protocol: TCP}
        - {name: webhook, containerPort: 9443, protocol: TCP}
        securityContext:
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          capabilities:
            drop: [ALL]
        lifecycle:
          preStop:
            # The API server keeps sending webhook calls until it learns that the Pod is terminating.
            sleep: {seconds: 2}
        startupProbe:
          httpGet: {path: /readyz, port: health}
          periodSeconds: 1
          failureThreshold: 180
        readinessProbe:
          httpGet: {path: /readyz, port: health}
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          periodSeconds: 20
        resources:
          requests:
            cpu: 50m
            # Enough for 500 objects of any kind: see docs/performance.md.
            memory: 128Mi
          limits:
            memory: 1Gi
