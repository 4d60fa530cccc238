// Package lockfile fetches files from git, and ties each to a commit and a hash in cordonc.lock.
//
// A [Fetcher] is the only part that runs git or uses the network. [Lock.Read] gives out a
// file only if its hash is the one in the lock file.
package lockfile

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"reflect"
	"slices"

	"github.com/cordonc/cordonc/internal/base/jsonfmt"
	"github.com/cordonc/cordonc/internal/git/remote"
	"github.com/cordonc/cordonc/internal/policyfile"
)

const lockVersion = 1

// Lock is the lock file of one directory, and the changes to it that are not yet saved.
type Lock struct {
	Version      int           `json:"version"`
	Repositories []*repository `json:"repositories"`

	dir   string
	files Files
	// pruned says that a pin has been dropped.
	pruned bool
	// updated marks the repositories whose ref has been looked up, and used the files and directories that have been obtained.
	updated map[*repository]bool
	used    map[remote.File]bool
	// stored is what has to be written, by its name among the vendored files.
	stored map[string][]byte
}

type repository struct {
	URL    string `json:"url"`
	Ref    string `json:"ref,omitempty"`
	Commit string `json:"commit"`
	// Files has the SHA-256 of each path.
	Files map[string]string `json:"files"`
	// RuleDirs are the directories whose rules are all among Files.
	RuleDirs []string `json:"rule_dirs,omitempty"`
}

// Open returns the lock of a directory whose path has no links, or an empty one if it has none.
func Open(dir string, files Files) (*Lock, error) {
	l := Lock{dir: dir, files: files, updated: map[*repository]bool{}, used: map[remote.File]bool{}, stored: map[string][]byte{}}
	data, err := files.readIn(dir, remote.LockFile)
	if errors.Is(err, fs.ErrNotExist) {
		l.Version = lockVersion
		return &l, nil
	} else if err != nil {
		return nil, err
	}
	file, problems := policyfile.Decode(remote.LockFile, data)
	if problems == nil {
		problems = policyfile.CheckJSONLimits(file)
	}
	if problems != nil {
		return nil, problems
	}
	err = json.Unmarshal(file.Text, &l)
	switch {
	case l.Version > lockVersion:
		return nil, fmt.Errorf("%s has version %d, and this cordonc reads only version %d", remote.LockFile, l.Version, lockVersion)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged: %w", remote.LockFile, err)
	case l.Version != lockVersion || slices.ContainsFunc(l.Repositories, (*repository).isDamaged):
		return nil, fmt.Errorf("%s is damaged: a version, commit, name or hash is missing or malformed", remote.LockFile)
	}
	return &l, nil
}

// isDamaged also refuses a name that no policy or script could ask for, because an update would fetch it.
func (r *repository) isDamaged() bool {
	isHex := func(text string, sizes ...int) bool {
		data, err := hex.DecodeString(text)
		return err == nil && slices.Contains(sizes, len(data))
	}
	const sha1Size = 20
	if r == nil || r.Files == nil || !isHex(r.Commit, sha1Size, sha256.Size) {
		return true
	}
	for name, hash := range r.Files {
		if !isHex(hash, sha256.Size) || !Script.CanPin(name) && !Policy.CanPin(name) {
			return true
		}
	}
	return false
}

func (l *Lock) encode() ([]byte, error) {
	slices.SortFunc(l.Repositories, func(a, b *repository) int { return cmp.Or(cmp.Compare(a.URL, b.URL), cmp.Compare(a.Ref, b.Ref)) })
	data, err := jsonfmt.Indented(l)
	if len(data) > policyfile.MaxBytes {
		return nil, fmt.Errorf("%s would be larger than the limit of 1 MiB", remote.LockFile)
	}
	return data, err
}

func (l *Lock) repository(wanted remote.File) *repository {
	for _, r := range l.Repositories {
		if r.URL == wanted.Repository && r.Ref == wanted.Ref {
			return r
		}
	}
	return nil
}

func hashOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// storedAs names a file by its hash, so that no path from a repository reaches the disk.
func storedAs(hash, name string) string { return hash + path.Ext(name) }

func (r *repository) file(name string) remote.File {
	return remote.File{Repository: r.URL, Path: name, Ref: r.Ref}
}

// HasPinsOf reports whether two locks pin just the same.
func (l *Lock) HasPinsOf(other *Lock) bool {
	return reflect.DeepEqual(l.Repositories, other.Repositories)
}
