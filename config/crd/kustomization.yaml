apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- bases/proxy.tailscale.com_proxyclasses.yaml
# +kubebuilder:scaffold:crdkustomizeresource
