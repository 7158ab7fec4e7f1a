// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package machine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

func unifiedCgroups() bool {
	var stat unix.Statfs_t
	return unix.Statfs(cgroupRoot, &stat) == nil && stat.Type == unix.CGROUP2_SUPER_MAGIC
}

// cgroups returns the cgroups that the machine would get if this process started it.
func (m Machine) cgroups() ([]cgroup, error) {
	name := "tailnet-sandbox-" + m.Checkout.ID() + "-" + m.Name
	if unifiedCgroups() {
		// On v2 a cgroup with processes, as the caller's is, cannot give controllers to a child.
		return []cgroup{{Dir: filepath.Join(cgroupRoot, name)}}, nil
	}
	membership, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(childCgroups(string(membership), name), func(group cgroup) bool {
		_, err := os.Stat(filepath.Join(group.mountPoint(), "cgroup.procs"))
		return err != nil
	}), nil
}

func cgroupDirs(groups []cgroup) []string {
	dirs := make([]string, 0, len(groups))
	for _, group := range groups {
		dirs = append(dirs, group.Dir)
	}
	return dirs
}

// joinCgroups moves init into the machine's cgroups and makes them the root for its children.
func joinCgroups(config setup) error {
	for _, group := range config.Cgroups {
		if err := os.Mkdir(group.Dir, 0o755); err != nil {
			return err
		}
		if slices.Contains(strings.Split(group.Controllers, ","), "cpuset") {
			// A new v1 cpuset is empty, and so admits no process.
			if err := errors.Join(inherit(group.Dir, "cpuset.cpus"), inherit(group.Dir, "cpuset.mems")); err != nil {
				return err
			}
		}
		if err := join(group.Dir); err != nil {
			return err
		}
	}
	if err := unix.Unshare(unix.CLONE_NEWCGROUP); err != nil {
		return fmt.Errorf("make a cgroup namespace: %w", err)
	}
	return nil
}

func inherit(dir, setting string) error {
	value, err := os.ReadFile(filepath.Join(filepath.Dir(dir), setting))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, setting), value, 0)
}

func join(dir string) error { return os.WriteFile(filepath.Join(dir, "cgroup.procs"), []byte("0"), 0) }

// mountCgroups mounts the hierarchies afresh, so that they show the machine's cgroups alone.
func mountCgroups(config setup) error {
	if len(config.Cgroups) == 0 {
		return nil
	}
	if config.Cgroups[0].Controllers == "" {
		return mountUnified()
	}
	if err := mount("tmpfs", cgroupRoot, "tmpfs", 0, "mode=755"); err != nil {
		return err
	}
	for _, group := range config.Cgroups {
		options := group.Controllers
		if strings.HasPrefix(options, "name=") {
			options = "none," + options
		}
		if err := mountDir("cgroup", group.mountPoint(), "cgroup", 0, options); err != nil {
			return err
		}
		if shared := strings.Split(group.Controllers, ","); len(shared) > 1 {
			for _, controller := range shared {
				if err := os.Symlink(group.Controllers, filepath.Join(cgroupRoot, controller)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func mountUnified() error {
	if err := mount("cgroup2", cgroupRoot, "cgroup2", 0, ""); err != nil {
		return err
	}
	// Move init into a child cgroup, because a cgroup that has processes cannot give controllers to its children.
	leaf := filepath.Join(cgroupRoot, "init")
	if err := errors.Join(os.Mkdir(leaf, 0o755), join(leaf)); err != nil {
		return err
	}
	controllers, err := os.ReadFile(filepath.Join(cgroupRoot, "cgroup.controllers"))
	if err != nil {
		return err
	}
	enable := "+" + strings.Join(strings.Fields(string(controllers)), " +")
	return os.WriteFile(filepath.Join(cgroupRoot, "cgroup.subtree_control"), []byte(enable), 0)
}

// removeCgroups removes cgroups and their descendants. It fails while one still holds a process.
func removeCgroups(dirs []string) error {
	for _, dir := range dirs {
		entries, err := os.ReadDir(dir)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var children []string
		for _, entry := range entries {
			if entry.IsDir() {
				children = append(children, filepath.Join(dir, entry.Name()))
			}
		}
		if err := errors.Join(err, removeCgroups(children), os.Remove(dir)); err != nil {
			return err
		}
	}
	return nil
}
