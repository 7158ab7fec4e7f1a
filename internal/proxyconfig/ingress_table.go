// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package proxyconfig

import (
	"slices"

	"tailscale.com/kube/ingressservices"
)

// IngressTable is all that an ingress group serves.
type IngressTable map[ServiceName]IngressEntry

// ParseIngressTable reads what Files returned.
func ParseIngressTable(files map[string]string) IngressTable {
	return ingressTable(decode[Serve]([]byte(files[ServeFile])), decode[ingressservices.Configs]([]byte(files[Layer3File])))
}

// IngressTable returns the table that the proxy has applied. The proxy clears its echo whenever its container starts.
func (r Report) IngressTable() IngressTable {
	return ingressTable(r.Applied(), decode[ingressservices.Status](r.layer3).Configs)
}

func ingressTable(serve Serve, layer3 ingressservices.Configs) IngressTable {
	table := make(IngressTable, len(serve.Services)+len(layer3))
	for name, site := range serve.Services {
		table[name] = IngressEntry{Site: site}
	}
	for name, config := range layer3 {
		table[ServiceName(name)] = IngressEntry{Site: table[ServiceName(name)].Site, Layer3: config}
	}
	return table
}

// Files returns the data of the group's ConfigMap.
func (t IngressTable) Files() map[string]string {
	serve, layer3 := Serve{Services: map[ServiceName]Site{}}, ingressservices.Configs{}
	for name, entry := range t {
		if entry.IsLayer3() {
			layer3[string(name)] = entry.Layer3
		} else {
			serve.Services[name] = entry.Site
		}
	}
	return map[string]string{ServeFile: string(serve.Marshal()), Layer3File: string(mustMarshal(layer3))}
}

// Has reports whether the table has exactly this entry under a name.
func (t IngressTable) Has(name ServiceName, entry IngressEntry) bool {
	held, ok := t[name]
	return ok && held.Equal(entry)
}

// IngressOffer is an entry that is to be added to a table, if there is room.
type IngressOffer struct {
	Name  ServiceName
	Entry IngressEntry
}

// Next returns the table to write after t, which is a step towards holding the offers and the entries to keep.
// applied holds the table of each running replica.
//
// Offers are taken in order while there is room, and no entry loses its place to another's growth. One that is
// refused keeps whatever it had.
func (t IngressTable) Next(
	offers []IngressOffer, keep func(ServiceName) bool, applied []IngressTable, room int,
) (next IngressTable, refused map[ServiceName]bool) {
	next, refused = IngressTable{}, map[ServiceName]bool{}
	offered := make(map[ServiceName]bool, len(offers))
	for _, offer := range offers {
		offered[offer.Name] = true
	}
	for name, entry := range t {
		if offered[name] || keep(name) {
			next[name] = entry
			room -= entry.Size(name)
		}
	}

	for _, offer := range offers {
		if t.Has(offer.Name, offer.Entry) {
			continue
		}
		free := room
		if held, ok := t[offer.Name]; ok {
			free += held.Size(offer.Name)
		}
		size := offer.Entry.Size(offer.Name)
		if size > free && size > free-room {
			refused[offer.Name] = true
			continue
		}
		next[offer.Name] = t.safeStep(offer, applied)
		room = free - size // The ports that the step leaves out need their room when they come back.
	}
	return next, refused
}

// safeStep returns the offer without the ports that would crash a replica by changing protocol under it. Such a port
// is removed first, and comes back once every replica has echoed its absence. An order for the certificate goes on meanwhile.
func (t IngressTable) safeStep(offer IngressOffer, applied []IngressTable) IngressEntry {
	written, isWritten := t[offer.Name]
	echoed := !isWritten || !slices.ContainsFunc(applied, func(table IngressTable) bool { return !table.Has(offer.Name, written) })
	return offer.Entry.without(func(port uint16, listener Listener) bool {
		if before, ok := written.Site.TCP[port]; ok {
			return !before.SameProtocol(listener)
		}
		return !echoed || slices.ContainsFunc(applied, func(table IngressTable) bool {
			before, ok := table[offer.Name].Site.TCP[port]
			return ok && !before.SameProtocol(listener)
		})
	}).Ordering(offer.Entry.Certificate())
}
