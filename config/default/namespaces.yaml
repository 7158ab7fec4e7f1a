apiVersion: v1
kind: Namespace
metadata:
  name: tailnet-operator-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: Namespace
metadata:
  name: tailscale
  labels:
    # Proxies that forward packets need /dev/net/tun and IP forwarding.
    pod-security.kubernetes.io/enforce: privileged
