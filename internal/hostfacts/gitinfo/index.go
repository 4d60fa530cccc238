package gitinfo

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"iter"
)

// A sandbox can write the index, and version 4 can spell a long name in a few bytes.
const (
	// MaxIndex is the size of the largest index that is worth reading.
	MaxIndex = 128 << 20
	// maxIndexNames is in bytes. A directory counts as dirCost more, since callers judge each.
	maxIndexNames = 128 << 20
	dirCost       = 16
)

// The layout of an index, from gitformat-index(5).
const (
	indexHeader  = 12
	statBytes    = 40
	sha1Bytes    = 20
	extendedFlag = 0x4000
)

// Tracked yields the names in the index, relative to the work tree. A name is valid until the
// next. It ends early at damage or a limit, and of a split index it has only what changed since the split.
// It yields nothing from an index of more than limit bytes.
func (r Repository) Tracked(limit int64) iter.Seq[[]byte] {
	// A new repository has none. A link could lead to the index of one that is hidden.
	index, _ := r.host.Files.ReadFile(r.GitDir+"/index", limit)
	hashBytes := sha1Bytes
	if readConfig(r.host, r.CommonDir+"/config").last("extensions.objectformat") == "sha256" {
		hashBytes = sha256.Size
	}
	return indexNames(index, hashBytes)
}

func indexNames(index []byte, hashBytes int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if len(index) < indexHeader || string(index[:4]) != "DIRC" {
			return
		}
		compressed := binary.BigEndian.Uint32(index[4:]) == 4
		rest := index[indexHeader:]
		var name []byte
		total := 0
		for range binary.BigEndian.Uint32(index[8:]) {
			at := statBytes + hashBytes + 2
			if len(rest) < at+2 {
				return
			}
			if binary.BigEndian.Uint16(rest[at-2:])&extendedFlag != 0 {
				at += 2
			}
			// Version 4 says how much of the last name to drop.
			drop := len(name)
			if compressed {
				drop = -1
				for more := true; more && at < len(rest) && drop <= len(name); at++ {
					drop, more = (drop+1)<<7|int(rest[at]&0x7f), rest[at]&0x80 != 0
				}
			}
			length := bytes.IndexByte(rest[at:], 0)
			if length < 0 || drop > len(name) {
				return
			}
			name = append(name[:len(name)-drop], rest[at:at+length]...)
			if total += len(name) + dirCost*bytes.Count(name, []byte("/")); len(name) == 0 || len(name) > maxPath || total > maxIndexNames {
				return
			}
			if at += length + 1; !compressed {
				at = (at + 7) &^ 7
			}
			if rest = rest[min(at, len(rest)):]; !yield(name) {
				return
			}
		}
	}
}
