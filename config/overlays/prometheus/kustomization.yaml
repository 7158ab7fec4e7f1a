# Scraping, alerts and a dashboard. The Prometheus operator's CRDs must be installed.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../default
components:
- ../../components/prometheus
