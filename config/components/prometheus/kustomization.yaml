# Scraping, alerts and a Grafana dashboard for the operator. It needs the Prometheus operator's CRDs. See docs/monitoring.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- monitor.yaml
- rules.yaml
configMapGenerator:
- name: tailnet-operator-dashboard
  namespace: tailnet-operator-system
  files: [tailnet-operator.json]
  options:
    disableNameSuffixHash: true
    labels:
      app.kubernetes.io/name: tailnet-operator
      # Grafana's sidecar loads the ConfigMaps that have this label.
      grafana_dashboard: "1"
