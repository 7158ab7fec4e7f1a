// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build linux

package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// volume is a directory that is updated the way the kubelet updates a ConfigMap volume.
type volume string

// project renames a new ..data link over the old, and drops the old directory.
func (v volume) project(files map[string]string) error {
	dir := string(v)
	version, err := os.MkdirTemp(dir, "..version")
	if err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(version, name), []byte(content), 0o644); err != nil {
			return err
		}
		if err := os.Symlink(filepath.Join("..data", name), filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	data := filepath.Join(dir, "..data")
	old, _ := os.Readlink(data) // There is none at first.
	if err := errors.Join(os.Symlink(filepath.Base(version), data+"_tmp"), os.Rename(data+"_tmp", data)); err != nil || old == "" {
		return err
	}
	return os.RemoveAll(filepath.Join(dir, old))
}
