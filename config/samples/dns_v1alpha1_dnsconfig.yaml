# A nameserver that resolves MagicDNS names for Pods. `kubectl describe dnsconfig` shows how to point cluster DNS
# at it. With `clusterDNS: Auto` and the cluster-dns component, the operator does that itself.
apiVersion: dns.tailscale.com/v1alpha1
kind: DNSConfig
metadata:
  name: ts-dns
spec:
  nameserver: {}
