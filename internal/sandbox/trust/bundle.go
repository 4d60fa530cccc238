package trust

import (
	"bytes"
	"crypto/sha1"
	"crypto/x509"
	"encoding/binary"
	"encoding/pem"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/cordonc/cordonc/internal/base/lists"
)

const (
	certificateBlock = "CERTIFICATE"
	// maxFileSize is many times that of a system's bundle.
	maxFileSize = 16 << 20
)

// Bundle is a list of certificates, each in DER.
type Bundle [][]byte

// Read returns the certificates of a PEM file, or of a directory of those. Anything else there, such as a private key, is left out.
func Read(path string) (Bundle, error) {
	if found := ReadDir(path); len(found) > 0 {
		return Join(slices.Collect(maps.Values(found))...), nil
	}
	return readFile(path)
}

func readFile(path string) (bundle Bundle, err error) {
	if info, err := os.Stat(path); err != nil {
		return nil, errors.Unwrap(err)
	} else if !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil, errors.New("it is not a file of certificates")
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	// Files that were joined can have a byte order mark at the start of each.
	text = bytes.ReplaceAll(text, []byte("\ufeff"), nil)
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == certificateBlock {
			bundle = append(bundle, block.Bytes)
		}
	}
	if len(bundle) == 0 {
		return nil, errors.New("it has no PEM certificate")
	}
	return bundle, nil
}

// ReadDir returns the certificates of each file in a directory that has some, by the file's name.
func ReadDir(dir string) map[string]Bundle {
	bundles := map[string]Bundle{}
	entries, _ := os.ReadDir(dir) // OpenSSL, too, passes over what it cannot read.
	for _, entry := range entries {
		if found, err := readFile(filepath.Join(dir, entry.Name())); err == nil {
			bundles[entry.Name()] = found
		}
	}
	return bundles
}

// Join returns the certificates of all the bundles, each once.
func Join(bundles ...Bundle) Bundle {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(bundles...), func(der []byte) bool {
		repeated := seen[string(der)]
		seen[string(der)] = true
		return repeated
	})
}

// PEM returns the bundle as most programs read it.
func (b Bundle) PEM() []byte {
	return bytes.Join(lists.Map(b, func(der []byte) []byte { return pem.EncodeToMemory(&pem.Block{Type: certificateBlock, Bytes: der}) }), nil)
}

// AddTo puts the certificates in a pool, less any that Go cannot parse.
func (b Bundle) AddTo(pool *x509.CertPool) {
	for _, der := range b {
		if certificate, err := x509.ParseCertificate(der); err == nil {
			pool.AddCert(certificate)
		}
	}
}

// JavaStore returns the bundle in the JKS format, which every Java reads without being given a password.
func (b Bundle) JavaStore() []byte {
	const magic, version, trustedCertificate = 0xfeedfeed, 2, 2
	number := binary.BigEndian.AppendUint32
	text := func(store []byte, s string) []byte {
		return append(binary.BigEndian.AppendUint16(store, uint16(len(s))), s...)
	}
	store := number(number(number(nil, magic), version), uint32(len(b)))
	for i, der := range b {
		store = text(number(store, trustedCertificate), strconv.Itoa(i))
		store = binary.BigEndian.AppendUint64(store, 0) // when it was added
		store = append(number(text(store, "X.509"), uint32(len(der))), der...)
	}
	// The checksum starts with the customary password in UTF-16, and a phrase that the format fixes.
	checksum := sha1.Sum(append([]byte("\x00c\x00h\x00a\x00n\x00g\x00e\x00i\x00tMighty Aphrodite"), store...))
	return append(store, checksum[:]...)
}
