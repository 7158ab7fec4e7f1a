apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
clusterDomain: cluster.local
clusterDNS: ["{{.DNS}}"]
volumePluginDir: /var/lib/kubelet/volume-plugins
# Nothing outside the sandbox can connect.
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}

# Do not change the host's kernel settings.
protectKernelDefaults: true
cgroupDriver: cgroupfs
oomScoreAdj: 0
failSwapOn: false
failCgroupV1: false

# The node's disk is memory.
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi}

# Benchmarks measure the operator, not these limits. The sync period stays at its default,
# because how long a mounted Secret takes to refresh is something they do measure.
maxPods: 250
kubeAPIQPS: {{.QPS}}
kubeAPIBurst: {{.QPS}}
eventRecordQPS: {{.QPS}}
eventBurst: {{.QPS}}
registryPullQPS: 0
serializeImagePulls: false
# For proxies with forwarding: PodSysctl. Both belong to the Pod's own network namespace.
allowedUnsafeSysctls: [net.ipv4.ip_forward, net.ipv6.conf.all.forwarding]
