// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package machine

import (
	"path"
	"strings"
)

const cgroupRoot = "/sys/fs/cgroup"

// cgroup is a machine's own cgroup in one hierarchy.
type cgroup struct {
	// Controllers is the v1 hierarchy's list, such as "cpu,cpuacct" or "name=systemd". It is empty on v2.
	Controllers string
	// Dir is the cgroup as the host sees it.
	Dir string
}

func (c cgroup) mountPoint() string {
	return path.Join(cgroupRoot, strings.TrimPrefix(c.Controllers, "name="))
}

// childCgroups returns a child of each v1 cgroup in membership, the text of /proc/self/cgroup.
// Being children, they stay within the caller's own limits.
func childCgroups(membership, name string) []cgroup {
	var groups []cgroup
	for line := range strings.Lines(membership) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) != 3 || fields[1] == "" {
			continue
		}
		group := cgroup{Controllers: fields[1]}
		group.Dir = path.Join(group.mountPoint(), fields[2], name)
		groups = append(groups, group)
	}
	return groups
}
