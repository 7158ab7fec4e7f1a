// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package sweep

import (
	"context"
	"maps"

	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/removal"
)

type tailnetKey struct{ tailnet, id string }

// revokeOrphanKeys revokes the auth keys that the operator created and that no replica has on record.
func (s *sweep) revokeOrphanKeys(ctx context.Context) error {
	keys, err := s.api.UsableKeys(ctx)
	if err != nil {
		return err
	}
	identities, err := s.Fleets.Identities(ctx)
	if err != nil {
		return err
	}
	for _, held := range identities {
		delete(keys, held.KeyID)
	}
	maps.DeleteFunc(keys, func(_, description string) bool {
		return !s.Fleets.Minted(description) || s.page.SharesClusterID(s.Fleets.ClusterID)
	})
	s.unrecorded.ForgetIf(func(key tailnetKey) bool { return key.tailnet == s.tailnet && keys[key.id] == "" })
	var errs []error
	for id, description := range keys {
		unrecorded := removal.Case{
			Kind: removal.AuthKey, Name: id + " (" + description + ")", Cause: removal.KeyUnrecorded,
			Since: s.unrecorded.Since(tailnetKey{s.tailnet, id}), Grace: recordingLag,
		}
		_, err := s.Fleets.Remover.Remove(ctx, s.page.Object(), unrecorded, func() error { return s.api.RevokeKey(ctx, id) })
		errs = append(errs, err)
	}
	return kube.FirstError(errs...)
}
