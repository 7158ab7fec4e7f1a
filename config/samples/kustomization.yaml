# One sample for each kind and each way onto the tailnet. All of them use the web server in app.yaml.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- app.yaml
- proxy_v1alpha1_proxyclass.yaml
- v1alpha1_proxyclass.yaml
- service_load_balancer.yaml
- service_expose.yaml
- ingress.yaml
- service_egress.yaml
- proxy_v1alpha1_proxygroup.yaml
- ingress_group.yaml
- service_group.yaml
- ha-ingress_v1alpha1_tailscaleservice.yaml
- service_egress_group.yaml
- dns_v1alpha1_dnsconfig.yaml
- service_userspace.yaml
- proxy_v1alpha1_connector.yaml
- proxy_v1alpha1_proxygrouppolicy.yaml
# Left out: service_capabilities.yaml needs a kubelet that allows its sysctls, and proxy_v1alpha1_tailnet.yaml needs
# the credentials of a second tailnet.
# So are proxygroup_apiserver.yaml and gateway/, which need the components apiserver-proxy and gateway-api.
# So are proxy_v1alpha1_recorder.yaml and proxy_v1alpha1_peerrelay.yaml, which need tags and grants in the tailnet policy,
# and the second a cloud load balancer.
# +kubebuilder:scaffold:manifestskustomizesamples
