package lockfile

import (
	"path/filepath"
	"slices"

	"github.com/cordonc/cordonc/internal/git/remote"
)

// Superseded returns, by absolute path, the files of the saved lock, if l replaces one of its pins for a policy.
// Where a ref has given way to another, the old pin also answers to the new ref, so that today's policy loads as it was.
func (l *Lock) Superseded(saved *Lock) (map[string][]byte, error) {
	former, replaces := Lock{Version: lockVersion, Repositories: slices.Clone(saved.Repositories)}, false
	for _, r := range l.Repositories {
		old := saved.repository(r.file(""))
		if i := slices.IndexFunc(saved.Repositories, func(s *repository) bool { return s.URL == r.URL && l.lacksSomeOf(s, r) }); old == nil && i >= 0 {
			renamed := *saved.Repositories[i]
			renamed.Ref, old, replaces = r.Ref, &renamed, true
			former.Repositories = append(former.Repositories, old)
		}
		for name, hash := range r.Files {
			replaces = replaces || old != nil && Policy.CanPin(name) && (old.Commit != r.Commit || old.Files[name] != "" && old.Files[name] != hash)
		}
	}
	if !replaces {
		return nil, nil
	}
	text, err := former.encode()
	files := map[string][]byte{filepath.Join(l.dir, remote.LockFile): text}
	for _, r := range saved.Repositories {
		for name, hash := range r.Files {
			if data, err := saved.readCopy(r.file(name), hash); err == nil {
				files[filepath.Join(l.dir, remote.ModulesDir, storedAs(hash, name))] = data
			}
		}
	}
	return files, err
}

// lacksSomeOf reports whether a file that was pinned in old is no longer, and is pinned in successor.
func (l *Lock) lacksSomeOf(old, successor *repository) bool {
	now := l.repository(old.file(""))
	for name := range old.Files {
		if successor.Files[name] != "" && (now == nil || now.Files[name] == "") {
			return true
		}
	}
	return false
}
