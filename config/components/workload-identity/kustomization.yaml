# Lets Tailscale fetch the public keys that the API server signs ServiceAccount tokens with, which it does anonymously.
# A cluster whose provider publishes them, such as EKS, GKE or AKS, needs only the Secret.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- discovery.yaml
