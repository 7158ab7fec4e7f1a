apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- bases/proxy.tailscale.com_proxyclasses.yaml
- bases/proxy.tailscale.com_proxygroups.yaml
- bases/ha-ingress.tailscale.com_tailscaleservices.yaml
- bases/dns.tailscale.com_dnsconfigs.yaml
# +kubebuilder:scaffold:crdkustomizeresource
