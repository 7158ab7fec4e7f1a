// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package images

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	ocilayout "github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const defaultPath = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Store is a directory of blobs by digest, with a link named after each image to its manifest.
// One process may build images in it while another serves them.
type Store string

// Recipe describes an image.
type Recipe struct {
	Layers []Layer
	Config v1.Config
}

// Build puts an image in the store, in place of any of that name, and returns its digest.
func (s Store) Build(name Name, recipe Recipe) (v1.Hash, error) {
	image, err := recipe.image()
	if err != nil {
		return v1.Hash{}, fmt.Errorf("build image %s: %w", name, err)
	}
	if err := ocilayout.Path(s).WriteImage(image); err != nil {
		return v1.Hash{}, fmt.Errorf("store image %s: %w", name, err)
	}
	digest, err := image.Digest()
	if err != nil {
		return v1.Hash{}, err
	}
	next := s.path(string(name) + ".next")
	_ = os.Remove(next) // A killed build may have left it.
	if err := os.Symlink(blobPath(digest), next); err != nil {
		return v1.Hash{}, err
	}
	return digest, os.Rename(next, s.path(string(name)))
}

func (s Store) path(name string) string { return filepath.Join(string(s), name) }

func blobPath(digest v1.Hash) string { return filepath.Join("blobs", digest.Algorithm, digest.Hex) }

// current returns the digest of an image's manifest.
func (s Store) current(name Name) (v1.Hash, error) {
	target, err := os.Readlink(s.path(string(name)))
	if err != nil {
		return v1.Hash{}, err
	}
	return v1.NewHash("sha256:" + filepath.Base(target))
}

func (r Recipe) image() (v1.Image, error) {
	config := r.Config
	config.Env = slices.Concat([]string{defaultPath}, config.Env)
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err := mutate.ConfigFile(base, &v1.ConfigFile{
		OS: "linux", Architecture: runtime.GOARCH, Config: config, RootFS: v1.RootFS{Type: "layers"},
	})
	if err != nil {
		return nil, err
	}
	for _, layer := range r.Layers {
		archive, err := layer.archive()
		if err != nil {
			return nil, err
		}
		// Layers never leave this host, so compressing them would only cost time.
		if image, err = mutate.AppendLayers(image, static.NewLayer(archive, types.OCIUncompressedLayer)); err != nil {
			return nil, err
		}
	}
	return image, nil
}
