// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxyclass

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
)

// Release is the minor number of a Tailscale 1.x release.
type Release int

// The oldest Tailscale releases that support each feature.
const (
	OldestForSingleProxies    Release = 76
	OldestWithHealthCheck     Release = 78
	OldestForAppConnectors    Release = 78
	OldestForGroups           Release = 86
	OldestWithRedirects       Release = 92
	OldestWithProxyProtocol   Release = 92
	OldestForGroupRenewals    Release = 94
	OldestForEgressToServices Release = 94
	OldestForIPv6Pods         Release = 96
	OldestForTLSOnlyServices  Release = 98 // and v1.96.4, whose capability version is that of v1.96.2
	OldestWithMSSClamping     Release = 100
	OldestForIPv6EgressGroups Release = 102
	OldestForRouters          Release = 100
	OldestForPeerRelays       Release = 102
	OldestWithSharedAccount   Release = 104
)

// The oldest Tailscale releases with each change of behaviour.
const (
	// OldestWithRefreshLoop orders a certificate for every web host each hour, even for one with only plain HTTP.
	// OldestSparingPlainHosts leaves those out.
	OldestWithRefreshLoop   Release = 100
	OldestSparingPlainHosts Release = 106
	// OldestWithBoundServe binds serve's listeners to the tunnel interface.
	OldestWithBoundServe Release = 104
	// OldestRetryingRenewals places a plain order if the CA refuses a renewal, as it does for another account's certificate.
	OldestRetryingRenewals Release = 106
	// OldestAwaitingTarget keeps running when the target of a single egress proxy does not resolve.
	OldestAwaitingTarget Release = 106
	// OldestAPIServerProxyWithPort is the first API server proxy whose WireGuard port can be set.
	OldestAPIServerProxyWithPort Release = 106
	// OldestWithHybridHandshake accepts only the post-quantum handshake from a peer that the control plane lists as having it.
	OldestWithHybridHandshake Release = 106
)

// From v1.106.2, replicas read shared certificates by name. Before, they list Secrets to find the renewed ones.
const (
	readsByName      Release = 106
	readsByNamePatch int     = 2
)

// firstCapability has the lowest capability version that each release above reports. Older ones report none.
var firstCapability = map[Release]proxyconfig.Capability{
	78: 109, 86: 122, 92: 131, 94: 131, 96: 133, 98: 138, 100: 141, 102: 142, 104: 148, 106: 152,
}

func (r Release) String() string { return fmt.Sprintf("v1.%d", int(r)) }

// Version is what is known of a proxy's release, from the tag of its image and from its own report. Either can be
// missing: latest and a digest name no release, and a proxy that has not started reports nothing.
type Version struct {
	image      string
	named      bool
	release    Release
	patch      int
	capability proxyconfig.Capability
}

// VersionOf returns the Version of a proxy that runs an image. capability is zero if it has reported none.
func VersionOf(image string, capability proxyconfig.Capability) Version {
	var v Version
	if parsed, err := ParseImage(image); err == nil {
		v = VersionNamed(parsed.tag())
	}
	v.image, v.capability = image, capability
	return v
}

// VersionNamed returns the Version that an image's tag or a device's version string names.
func VersionNamed(name string) Version {
	var v Version
	if match := releaseTag.FindStringSubmatch(name); match != nil {
		minor, _ := strconv.Atoi(match[1])                           // The pattern has at most four digits.
		v.patch, _ = strconv.Atoi(strings.TrimPrefix(match[2], ".")) // A tag with no patch may be the first.
		v.named, v.release = true, Release(minor)
	}
	return v
}

// OlderThan reports whether the tag of image names a release before oldest. A tag that names no release
// is taken to be recent.
func OlderThan(image string, oldest Release) bool { return VersionOf(image, 0).Before(oldest) }

// Named reports whether the image's tag names a release.
func (v Version) Named() bool { return v.named }

// Before reports whether the tag or the report shows that the proxy is older than a release.
func (v Version) Before(r Release) bool {
	return (v.named && v.release < r) || (v.capability > 0 && v.capability < firstCapability[r])
}

// MayListSecrets reports whether the proxy may have to list Secrets to see a renewed certificate. The change came with no
// new capability version, so that of v1.106 settles nothing by itself.
func (v Version) MayListSecrets() bool {
	if !v.named {
		return v.capability <= firstCapability[readsByName]
	}
	return v.Before(readsByName) || (v.release == readsByName && v.patch < readsByNamePatch)
}

// TooOld says that the image lacks a feature, and how to get it.
func (v Version) TooOld(feature string, needs Release) string {
	return fmt.Sprintf("image %q is too old: %s needs %s or later; change it in the ProxyClass or with --proxy-image", v.image, feature, needs)
}
