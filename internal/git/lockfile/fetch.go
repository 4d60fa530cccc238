package lockfile

import (
	"context"
	"fmt"

	"github.com/cordonc/cordonc/internal/git/remote"
)

// Fetch runs git to pin the first of the candidate paths that a repository has, and returns that file.
// With update, the pin moves to the commit that the ref now names. Nothing is written before [Lock.Save].
func (l *Lock) Fetch(ctx context.Context, wanted remote.File, candidates []string, update bool) (remote.File, []byte, error) {
	r, err := l.fetch(ctx, wanted, update)
	if err != nil {
		return wanted, nil, fmt.Errorf("cannot fetch %s: %w", wanted.Repository, err)
	}
	for _, name := range candidates {
		if data, err := l.store(r, name); err != nil || data != nil {
			wanted.Path = name
			return wanted, data, err
		}
	}
	return wanted, nil, fmt.Errorf("%s has no file %s at %s", r.URL, wanted.Path, r.Commit)
}

// store pins a file of a fetched repository. It returns nil if there is no such file.
func (l *Lock) store(r *repository, name string) ([]byte, error) {
	data, err := l.clone.file(r.Commit, name)
	if data == nil || err != nil {
		return nil, err
	}
	hash := hashOf(data)
	if before, pinned := r.Files[name]; pinned && before != hash {
		return nil, fmt.Errorf("%s at %s does not have the hash in %s", name, r.Commit, remote.LockFile)
	}
	r.Files[name], l.stored[storedAs(hash, name)] = hash, data
	return data, nil
}

func (l *Lock) fetch(ctx context.Context, wanted remote.File, update bool) (r *repository, err error) {
	if r = l.repository(wanted); r == nil {
		r = &repository{URL: wanted.Repository, Ref: wanted.Ref, Files: map[string]string{}}
		l.Repositories = append(l.Repositories, r)
	}
	if l.fetched[r] {
		return r, nil
	}
	if l.clone == nil {
		if l.clone, err = newClone(ctx); err != nil {
			return nil, err
		}
	}
	revision := r.Commit
	if update || revision == "" {
		revision = wanted.Revision()
	}
	commit, err := l.clone.fetch(r.URL, revision)
	if err != nil {
		return nil, err
	}
	l.fetched[r] = true
	if commit == r.Commit {
		return r, nil
	}
	// Other files in the directory may need the files that were pinned before.
	before := r.Files
	r.Commit, r.Files = commit, map[string]string{}
	for name := range before {
		if _, err := l.store(r, name); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// Context returns the context in which to wait between fetches. Once there is a clone, an interrupt only ends its context.
func (l *Lock) Context(parent context.Context) context.Context {
	if l.clone != nil {
		return l.clone.ctx
	}
	return parent
}

// Close removes the clone that fetches have made.
func (l *Lock) Close() {
	if l.clone != nil {
		l.clone.remove()
	}
}
