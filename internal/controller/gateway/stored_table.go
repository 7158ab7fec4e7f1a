// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/internal/gateway"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// storedTable keeps the Secrets with the table of one group. All of them exist, even those that are empty, since a router
// ignores a deletion.
type storedTable struct {
	client    owned.Client
	owner     workload.Owner
	namespace string

	stored [routetable.Parts]storedPart
	// lines are those that were last wanted in each part, and digests are theirs. Most passes change few.
	lines   [routetable.Parts][]*routetable.Line
	digests routetable.Digests
}

// storedPart is the latest version of a Secret that is known. It is zero if the Secret does not exist.
type storedPart struct {
	metav1.ObjectMeta
	// digest is of the content, and table is the Digest that it is stamped with.
	digest, table routetable.Digest
}

// find returns the Secret of a part, or nil. It must not be changed.
func (s *storedTable) find(ctx context.Context, from client.Reader, part int) (*corev1.Secret, error) {
	return kube.Find[corev1.Secret](ctx, from, s.namespace, routetable.PartName(s.owner.FleetName(), part), client.UnsafeDisableDeepCopy)
}

// sizes returns the size of each entry that is stored, by name.
func (s *storedTable) sizes(ctx context.Context) (map[string]int, error) {
	sizes := map[string]int{}
	for part := range routetable.Parts {
		secret, err := s.find(ctx, s.client, part)
		if err != nil {
			return nil, err
		}
		if secret != nil {
			text, _, _ := routetable.Unpack(secret.Data) // Damaged content holds no place.
			maps.Insert(sizes, routetable.Sizes(text))
		}
	}
	return sizes, nil
}

// refresh learns of what others have done to a part. The cache may trail the last write.
func (s *storedTable) refresh(ctx context.Context, part int) error {
	known := &s.stored[part]
	secret, err := s.find(ctx, s.client, part)
	if secret == nil && err == nil && known.UID != "" {
		secret, err = s.find(ctx, s.client.Live, part)
	}
	switch {
	case err != nil:
		return err
	case secret == nil:
		*known = storedPart{}
		return nil
	}
	if order, err := resourceversion.CompareResourceVersion(secret.ResourceVersion, known.ResourceVersion); err == nil && order <= 0 {
		return nil
	}
	if err := s.client.CheckOwner(secret, s.owner.RouteTablePart(s.namespace, part)); err != nil {
		return err
	}

	*known = storedPart{ObjectMeta: secret.ObjectMeta, digest: routetable.Unreadable, table: routetable.Unreadable}
	if text, table, err := routetable.Unpack(secret.Data); err == nil {
		known.digest, known.table = routetable.DigestOf(text), table
	}
	return nil
}

// write stores the parts of a table that differ, and returns the table's digest and their number.
func (s *storedTable) write(ctx context.Context, table *gateway.Table) (routetable.Digest, int, error) {
	var differing []int
	texts := map[int][]byte{}
	for part, lines := range table.Parts {
		if err := s.refresh(ctx, part); err != nil {
			return "", 0, err
		}
		if !slices.Equal(lines, s.lines[part]) {
			texts[part] = textOf(lines)
			s.lines[part], s.digests[part] = lines, routetable.DigestOf(texts[part])
		}
		if s.stored[part].UID == "" || s.stored[part].digest != s.digests[part] {
			differing = append(differing, part)
		}
	}
	// After a change that was written in part and then undone in part, no stamp may name the table.
	sum := s.digests.Sum()
	if len(differing) == 0 && !slices.ContainsFunc(s.stored[:], func(p storedPart) bool { return p.table == sum }) {
		differing = []int{0}
	}

	var writes errgroup.Group
	writes.SetLimit(8)
	for _, part := range differing {
		text, joined := texts[part]
		if !joined {
			text = textOf(s.lines[part])
		}
		writes.Go(func() error { return s.writePart(ctx, part, text, sum) })
	}
	return sum, len(differing), writes.Wait()
}

// textOf sorts by name, so that the text does not depend on the order in which the entries arrived.
func textOf(lines []*routetable.Line) []byte {
	return routetable.Join(slices.SortedFunc(slices.Values(lines), func(a, b *routetable.Line) int { return cmp.Compare(a.Name, b.Name) }))
}

func (s *storedTable) writePart(ctx context.Context, part int, text []byte, table routetable.Digest) (err error) {
	secret := s.owner.RouteTablePart(s.namespace, part)
	secret.Data = routetable.Pack(text, table)
	if known := s.stored[part]; known.UID == "" {
		err = s.client.CreateOwned(ctx, secret)
	} else {
		secret.ObjectMeta = *known.DeepCopy()
		err = s.client.WriteFailed(secret, s.client.Update(ctx, secret))
	}
	if err == nil {
		secret.ManagedFields = nil
		s.stored[part] = storedPart{ObjectMeta: secret.ObjectMeta, digest: s.digests[part], table: table}
	}
	return err
}
