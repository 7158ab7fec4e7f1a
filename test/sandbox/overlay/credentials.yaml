# These credentials work only on the sandbox's tailnet.
apiVersion: v1
kind: Secret
metadata:
  name: operator-oauth
  namespace: tailnet-operator-system
stringData:
  client_id: sandbox-operator
  client_secret: sandbox-operator-secret
