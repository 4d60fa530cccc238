// Package lockfile fetches files from git, and ties each to a commit and a hash in cordonc.lock.
//
// [Lock.Fetch] is the only part that runs git or uses the network. [Lock.Read] gives out a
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
	"path/filepath"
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
	clone *clone
	// fetched marks the repositories whose commit is in the clone.
	fetched map[*repository]bool
	// stored is what has to be written, by its name among the vendored files.
	stored map[string][]byte
}

type repository struct {
	URL    string `json:"url"`
	Ref    string `json:"ref,omitempty"`
	Commit string `json:"commit"`
	// Files has the SHA-256 of each path.
	Files map[string]string `json:"files"`
}

// Open returns the lock of a directory whose path has no links, or an empty one if it has none.
// An update fetches each pinned name again, so a name that isPinnable refuses counts as damage.
func Open(dir string, isPinnable func(name string) bool) (*Lock, error) {
	l := Lock{dir: dir, fetched: map[*repository]bool{}, stored: map[string][]byte{}}
	data, err := readIn(dir, remote.LockFile)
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
	case l.Version != lockVersion || slices.ContainsFunc(l.Repositories, func(r *repository) bool { return r.isDamaged(isPinnable) }):
		return nil, fmt.Errorf("%s is damaged: a version, commit, name or hash is missing or malformed", remote.LockFile)
	}
	return &l, nil
}

func (r *repository) isDamaged(isPinnable func(name string) bool) bool {
	isHex := func(text string, sizes ...int) bool {
		data, err := hex.DecodeString(text)
		return err == nil && slices.Contains(sizes, len(data))
	}
	const sha1Size = 20
	if r == nil || r.Files == nil || !isHex(r.Commit, sha1Size, sha256.Size) {
		return true
	}
	for name, hash := range r.Files {
		if !isHex(hash, sha256.Size) || !isPinnable(name) {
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

// Commit returns the commit that a pinned file is taken from.
func (l *Lock) Commit(wanted remote.File) string { return l.repository(wanted).Commit }

// Read returns the first of the candidate paths that is pinned in a repository, and its content.
func (l *Lock) Read(wanted remote.File, candidates []string) (remote.File, []byte, error) {
	r := cmp.Or(l.repository(wanted), &repository{})
	for _, name := range candidates {
		hash, pinned := r.Files[name]
		if !pinned {
			continue
		}
		wanted.Path = name
		data, err := readIn(l.dir, filepath.Join(remote.ModulesDir, storedAs(hash, name)))
		if err != nil {
			return wanted, nil, fmt.Errorf("cannot read the vendored copy of %s: %w", wanted, err)
		} else if hashOf(data) != hash {
			return wanted, nil, fmt.Errorf("the vendored copy of %s has changed since it was pinned", wanted)
		}
		return wanted, data, nil
	}
	return wanted, nil, fmt.Errorf("%s is not in %s, and nothing is fetched at run time", wanted, remote.LockFile)
}
