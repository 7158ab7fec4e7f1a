# A web server for the other samples to put on the tailnet.
apiVersion: v1
kind: ConfigMap
metadata:
  name: hello
data:
  index.html: |
    Hello from Kubernetes, over Tailscale.
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hello
spec:
  selector:
    matchLabels:
      app: hello
  template:
    metadata:
      labels:
        app: hello
    spec:
      terminationGracePeriodSeconds: 1
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: httpd
        image: busybox:1.37
        command: [httpd, -f, -p, "8080", -h, /www]
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop: [ALL]
        volumeMounts:
        - name: page
          mountPath: /www
      volumes:
      - name: page
        configMap:
          name: hello
---
apiVersion: v1
kind: Service
metadata:
  name: hello
spec:
  selector:
    app: hello
  ports:
  - name: http
    port: 80
    targetPort: 8080
