## Append samples of your project ##
resources:
- proxy_v1alpha1_proxyclass.yaml
- v1alpha1_proxyclass.yaml
# +kubebuilder:scaffold:manifestskustomizesamples
