# http://hello-exposed on the tailnet. The annotation works on a Service of any type.
apiVersion: v1
kind: Service
metadata:
  name: hello-exposed
  annotations:
    tailscale.com/expose: "true"
    tailscale.com/hostname: hello-exposed
spec:
  selector:
    app: hello
  ports:
  - name: http
    port: 80
    targetPort: 8080
