apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
mode: iptables
clusterCIDR: "{{.Pods}}"
clientConnection: {kubeconfig: "{{.StateDir}}/kubeconfig", qps: {{.QPS}}, burst: {{.QPS}}}
# With any other values, kube-proxy writes host-wide settings.
oomScoreAdj: 0
conntrack: {maxPerCore: 0, tcpEstablishedTimeout: 0s, tcpCloseWaitTimeout: 0s}
