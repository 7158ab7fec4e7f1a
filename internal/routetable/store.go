// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package routetable

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"io"
	"iter"
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// A table is stored in a fixed number of Secrets, its parts. A change then rewrites a small piece of it, and the router's
// Role can name all that it may read.
const (
	Parts = 32
	// PartSize is the most that a part may hold before compression. A Secret holds 1 MiB.
	PartSize = 1000 << 10

	// KeyEntries has a part's entries, one JSON object to a line, compressed.
	KeyEntries = "entries.gz"
	// KeyTable has the Digest of the whole table at the time when the part was written. A router loads its parts only
	// once they add up to one of those, and so never serves half of a change.
	KeyTable = "table"
)

// PartName returns the name of the Secret with a part of the table of a group's fleet. No fleet's own name has a dot.
func PartName(fleet string, part int) string { return fmt.Sprintf("%s.routes-%d", fleet, part) }

// EchoName returns the name of the ConfigMap in which each router of a fleet keeps its Echo, under the name of its Pod.
func EchoName(fleet string) string { return fleet + ".router" }

// Digest identifies some content. It is empty for no content.
type Digest string

// Unreadable stands in for the Digest of what could not be read, and equals no real one.
const Unreadable Digest = "unreadable"

// DigestOf returns the Digest of a line, or of the text of a part.
func DigestOf(text []byte) Digest {
	if len(text) == 0 {
		return ""
	}
	sum := sha256.Sum256(text)
	return Digest(hex.EncodeToString(sum[:16]))
}

// Digests identifies each part of a table.
type Digests [Parts]Digest

// Sum returns the Digest of the table.
func (d *Digests) Sum() Digest {
	if *d == (Digests{}) {
		return ""
	}
	return DigestOf(fmt.Append(nil, *d))
}

// Line is an Entry as it is stored.
type Line struct {
	Name string
	// Part is the part that holds it.
	Part int
	// Text ends in a newline.
	Text []byte
}

// Encode returns the stored form of the entry.
func (e Entry) Encode() *Line {
	text, _ := json.Marshal(e) // It has nothing that JSON cannot hold.
	hash := fnv.New32a()
	_, _ = io.WriteString(hash, e.Name)
	return &Line{Name: e.Name, Part: int(hash.Sum32() % Parts), Text: append(text, '\n')}
}

// Join returns the text of a part.
func Join(lines []*Line) []byte {
	texts := make([][]byte, len(lines))
	for i, line := range lines {
		texts[i] = line.Text
	}
	return bytes.Join(texts, nil)
}

// Decode parses one line of a part.
func Decode(line []byte) (entry Entry, err error) {
	err = json.Unmarshal(line, &entry)
	return entry, err
}

// Sizes yields the name and the size of each entry in the text of a part.
func Sizes(text []byte) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for line := range bytes.Lines(text) {
			var entry struct{ Name string }
			if json.Unmarshal(line, &entry) == nil && !yield(entry.Name, len(line)) {
				return
			}
		}
	}
}

// compressors are reused, since each has about a megabyte of tables.
var compressors = sync.Pool{New: func() any {
	writer, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // The level is valid.
	return writer
}}

// Pack returns the data of the Secret that holds a part.
func Pack(text []byte, table Digest) map[string][]byte {
	var packed bytes.Buffer
	writer := compressors.Get().(*gzip.Writer)
	defer compressors.Put(writer)
	writer.Reset(&packed)
	_, _ = writer.Write(text) // A buffer takes everything.
	_ = writer.Close()
	return map[string][]byte{KeyEntries: packed.Bytes(), KeyTable: []byte(table)}
}

// Unpack reads what Pack returned.
func Unpack(data map[string][]byte) (text []byte, table Digest, err error) {
	reader, err := gzip.NewReader(bytes.NewReader(data[KeyEntries]))
	if err != nil {
		return nil, "", err
	}
	text, err = io.ReadAll(io.LimitReader(reader, PartSize))
	return text, Digest(data[KeyTable]), err
}

// Echo is what a router reports.
type Echo struct {
	PodUID types.UID `json:"podUID"`
	// Table is the table that it serves.
	Table Digest `json:"table"`
	// Gateways has the Digest of the line of each Gateway whose sockets are all open.
	Gateways map[string]Digest `json:"gateways,omitempty"`
}
