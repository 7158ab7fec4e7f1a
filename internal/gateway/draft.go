// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"fmt"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
	"github.com/tailnet-operator/tailnet-operator/internal/tenancy"
)

// Table is what the routers of one ProxyGroup serve. A line that has not changed is the same pointer as before.
type Table struct {
	Parts [routetable.Parts][]*routetable.Line
}

// draft is a Table that is being filled.
type draft struct {
	Table
	group string
	sizes [routetable.Parts]int
	// shares divides each part among the namespaces, and routes counts their routes.
	shares [routetable.Parts]*tenancy.Shares
	routes *tenancy.Shares
	// shared has the names of the backends, certificates and policies that are in the table.
	shared map[string]bool
}

func newDraft(group string, limits tenancy.RouteLimits) *draft {
	d := &draft{group: group, routes: tenancy.NewShares(group, tenancy.Load{}, limits), shared: map[string]bool{}}
	for i := range d.shares {
		d.shares[i] = tenancy.NewShares(group, tenancy.Load{Bytes: routetable.PartSize}, nil)
	}
	return d
}

// add puts a line in the table, if there is room. The share of its namespace limits only what is new or has grown.
func (d *draft) add(namespace string, line *routetable.Line, grown bool) error {
	load := tenancy.Load{Bytes: len(line.Text)}
	if d.sizes[line.Part]+load.Bytes > routetable.PartSize {
		return fmt.Errorf("the route table of ProxyGroup %q is full; use a Gateway on another group", d.group)
	}
	if !grown {
		d.shares[line.Part].Count(namespace, load)
	} else if d.shares[line.Part].Grow(namespace, tenancy.Load{}, load) != nil {
		return fmt.Errorf("namespace %q would pass its share of the route table of ProxyGroup %q; remove some of its routes, or use a Gateway on another group",
			namespace, d.group)
	}
	d.sizes[line.Part] += load.Bytes
	d.Parts[line.Part] = append(d.Parts[line.Part], line)
	return nil
}

// addShared is add for a line that several entries may refer to.
func (d *draft) addShared(namespace string, line *routetable.Line, grown bool) error {
	if d.shared[line.Name] {
		return nil
	}
	err := d.add(namespace, line, grown)
	d.shared[line.Name] = err == nil
	return err
}

// holdings has the size that each entry has had in a table so far, by name.
type holdings map[string]int

// exceeded reports whether any of lines, which may be nil, is new or has grown.
func (h holdings) exceeded(lines ...*routetable.Line) bool {
	for _, line := range lines {
		if line != nil && len(line.Text) > h[line.Name] {
			return true
		}
	}
	return false
}

func (h holdings) renew(drafts map[string]*draft) {
	clear(h)
	for _, d := range drafts {
		for _, lines := range d.Parts {
			for _, line := range lines {
				h[line.Name] = len(line.Text)
			}
		}
	}
}
