// Package pin fetches the files that scripts require from git, and ties each to a commit and a hash.
//
// [Vendor] is the only part that runs git or uses the network. [Read] gives out a
// file only if its hash is the one in the lock file.
package pin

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

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/guard/javascript/syntax"
	"github.com/cordonc/cordonc/lang"
)

const (
	lockVersion = 1
	maxFile     = 1 << 20
)

type lock struct {
	Version      int           `json:"version"`
	Repositories []*repository `json:"repositories"`
}

type repository struct {
	URL    string `json:"url"`
	Ref    string `json:"ref,omitempty"`
	Commit string `json:"commit"`
	// Files has the SHA-256 of each path.
	Files map[string]string `json:"files"`
}

// readLock returns an empty lock if the directory has none.
func readLock(dir string) (*lock, error) {
	data, err := readIn(dir, syntax.LockFile)
	if errors.Is(err, fs.ErrNotExist) {
		return &lock{Version: lockVersion}, nil
	} else if err != nil {
		return nil, err
	}
	file, problems := lang.Decode(syntax.LockFile, data)
	if problems == nil {
		problems = lang.CheckJSONLimits(file)
	}
	if problems != nil {
		return nil, problems
	}
	var l lock
	err = json.Unmarshal(file.Text, &l)
	switch {
	case l.Version > lockVersion:
		return nil, fmt.Errorf("%s has version %d, and this cordonc reads only version %d", syntax.LockFile, l.Version, lockVersion)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged: %w", syntax.LockFile, err)
	case l.Version != lockVersion || slices.ContainsFunc(l.Repositories, (*repository).isDamaged):
		return nil, fmt.Errorf("%s is damaged: a version, commit, name or hash is missing or malformed", syntax.LockFile)
	}
	return &l, nil
}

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
		// An update fetches each name again, so none may be what no script could require.
		if !isHex(hash, sha256.Size) || !syntax.IsCode(name) && !syntax.IsData(name) {
			return true
		}
	}
	return false
}

func (l *lock) encode() ([]byte, error) {
	slices.SortFunc(l.Repositories, func(a, b *repository) int { return cmp.Or(cmp.Compare(a.URL, b.URL), cmp.Compare(a.Ref, b.Ref)) })
	data, err := diag.IndentedJSON(l)
	if len(data) > maxFile {
		return nil, fmt.Errorf("%s would be larger than the limit of 1 MiB", syntax.LockFile)
	}
	return data, err
}

func (l *lock) repository(remote syntax.Remote) *repository {
	for _, r := range l.Repositories {
		if r.URL == remote.Repository && r.Ref == remote.Ref {
			return r
		}
	}
	return nil
}

func hashOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// storedAs names a file by its hash, so that no path from a repository reaches the disk.
func storedAs(hash, name string) string { return hash + path.Ext(name) }

// Read returns the file that a git URL means for the scripts in a directory, and its full path.
// The directory's path must have no links.
func Read(dir string, remote syntax.Remote) (syntax.Remote, []byte, error) {
	l, err := readLock(dir)
	if err != nil {
		return remote, nil, err
	}
	return l.read(dir, remote)
}

func (l *lock) read(dir string, remote syntax.Remote) (syntax.Remote, []byte, error) {
	r := cmp.Or(l.repository(remote), &repository{})
	for _, name := range syntax.Candidates(remote.Path) {
		hash, pinned := r.Files[name]
		if !pinned {
			continue
		}
		remote.Path = name
		data, err := readIn(dir, filepath.Join(syntax.ModulesDir, storedAs(hash, name)))
		if err != nil {
			return remote, nil, fmt.Errorf("cannot read the vendored copy of %s: %w", remote, err)
		} else if hashOf(data) != hash {
			return remote, nil, fmt.Errorf("the vendored copy of %s has changed since it was pinned", remote)
		}
		return remote, data, nil
	}
	return remote, nil, fmt.Errorf("%s is not in %s, and nothing is fetched at run time", remote, syntax.LockFile)
}
