metadata:
  annotations:
    proxy.tailscale.com/parent-name: office
  labels:
    app.kubernetes.io/managed-by: tailnet-operator
    tailscale.com/managed: "true"
    tailscale.com/parent-resource: office
    tailscale.com/parent-resource-type: connector
  name: ts-office-2bad4a03-1-nodeport
  namespace: tailscale
spec:
  ipFamilyPolicy: PreferDualStack
  ports:
  - name: wireguard
    nodePort: 30000
    port: 41641
    protocol: UDP
    targetPort: 41641
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/managed-by: tailnet-operator
    statefulset.kubernetes.io/pod-name: ts-office-2bad4a03-1
  type: NodePort
status:
  loadBalancer: {}
