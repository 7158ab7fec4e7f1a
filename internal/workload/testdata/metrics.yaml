metadata:
  annotations:
    proxy.tailscale.com/parent-name: web
    proxy.tailscale.com/service-monitor: '{"release":"prom","ts_prom_job":"mine"}'
  labels:
    app.kubernetes.io/managed-by: tailnet-operator
    tailscale.com/managed: "true"
    tailscale.com/metrics-target: ts-web-3f54c607
    tailscale.com/parent-resource: web
    tailscale.com/parent-resource-ns: shop
    tailscale.com/parent-resource-type: svc
    ts_prom_job: ts_ingress_service_shop_web
    ts_proxy_parent_name: web
    ts_proxy_parent_namespace: shop
    ts_proxy_type: ingress_service
  name: ts-web-3f54c607-metrics
  namespace: tailscale
  uid: service-uid
spec:
  ports:
  - name: metrics
    port: 9002
    protocol: TCP
    targetPort: 9002
  selector:
    app.kubernetes.io/managed-by: tailnet-operator
    tailscale.com/managed: "true"
    tailscale.com/parent-resource: web
    tailscale.com/parent-resource-ns: shop
    tailscale.com/parent-resource-type: svc
status:
  loadBalancer: {}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  annotations:
    proxy.tailscale.com/parent-name: web
  labels:
    app.kubernetes.io/managed-by: tailnet-operator
    release: prom
    tailscale.com/managed: "true"
    tailscale.com/metrics-target: ts-web-3f54c607
    tailscale.com/parent-resource: web
    tailscale.com/parent-resource-ns: shop
    tailscale.com/parent-resource-type: svc
    ts_prom_job: ts_ingress_service_shop_web
    ts_proxy_parent_name: web
    ts_proxy_parent_namespace: shop
    ts_proxy_type: ingress_service
  name: ts-web-3f54c607-metrics
  namespace: tailscale
  ownerReferences:
  - apiVersion: v1
    kind: Service
    name: ts-web-3f54c607-metrics
    uid: service-uid
spec:
  endpoints:
  - port: metrics
  jobLabel: ts_prom_job
  selector:
    matchLabels:
      tailscale.com/metrics-target: ts-web-3f54c607
  targetLabels:
  - ts_proxy_type
  - ts_proxy_parent_name
  - ts_proxy_parent_namespace
