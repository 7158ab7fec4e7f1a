# Lets the operator keep stub zones in the cluster's DNS config, for a DNSConfig with `clusterDNS: Auto`.
# Whoever can edit these ConfigMaps can redirect any name in the cluster, which is why this is not on by default.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- rbac.yaml
