# Changes that `make verify-compatibility` reports, and that a reviewer has found to break nobody. Copy each line of the
# report exactly. An entry that matches no change fails the check, so this list is emptied at each release.
#
# - reason: The webhook has always refused more than 100 replicas, so no stored object has more.
#   changes:
#   - 'CRD proxygroups.proxy.tailscale.com v1alpha1 .spec.replicas: maximum changed from none to 100'
