apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- bases/proxy.tailscale.com_proxyclasses.yaml
- bases/proxy.tailscale.com_proxygroups.yaml
- bases/proxy.tailscale.com_connectors.yaml
- bases/proxy.tailscale.com_recorders.yaml
- bases/proxy.tailscale.com_peerrelays.yaml
- bases/proxy.tailscale.com_tailnets.yaml
- bases/proxy.tailscale.com_proxygrouppolicies.yaml
- bases/ha-ingress.tailscale.com_tailscaleservices.yaml
- bases/ha-ingress.tailscale.com_accesspolicies.yaml
- bases/dns.tailscale.com_dnsconfigs.yaml
# +kubebuilder:scaffold:crdkustomizeresource
