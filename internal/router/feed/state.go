// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package feed

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

func (f *Feed) file(index int) string { return filepath.Join(f.StateDir, strconv.Itoa(index)) }

// save keeps a part that has been loaded.
func (f *Feed) save(index int, p *part) {
	if f.StateDir == "" {
		return
	}
	content, _ := json.Marshal(p.data) // It has only bytes.
	if err := os.WriteFile(f.file(index), content, 0o600); err != nil {
		f.Log.Error("Cannot keep a copy of the table", "error", err)
	}
}

// restore returns the table that was last saved, unless there is none or the router ended while it was saving.
func (f *Feed) restore() (parts [routetable.Parts]*part, ok bool) {
	if f.StateDir == "" {
		return parts, false
	}
	for i := range parts {
		parts[i] = &part{}
		var data map[string][]byte
		if content, err := os.ReadFile(f.file(i)); err != nil || json.Unmarshal(content, &data) != nil {
			continue
		}
		if saved, err := unpack(data); err == nil {
			parts[i], ok = saved, true
		}
	}
	_, whole := assess(parts)
	return parts, ok && whole
}
