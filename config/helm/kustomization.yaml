# What the chart installs. hack/chart.sh renders it into the chart, whose one template lays the values over it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../default
components:
- ../components/cluster-dns
