# Lets Tailscale anonymously fetch the public keys that verify ServiceAccount tokens. If the cluster's provider
# publishes those keys, as EKS, GKE and AKS do, you need only the credentials Secret.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- discovery.yaml
