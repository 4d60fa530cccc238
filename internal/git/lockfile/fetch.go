package lockfile

import (
	"context"
	"fmt"
	"slices"

	"github.com/cordonc/cordonc/internal/base/shquote"
	"github.com/cordonc/cordonc/internal/git/remote"
)

// These bound what one policy, script or file of settings can draw in.
const (
	MaxFiles = 1000
	MaxBytes = 32 << 20
)

// Request is a file or directory in a repository, and the file that needs it.
type Request struct {
	remote.File
	// By is the file that names it.
	By string
}

// NotAllowedError is the URL of a repository that the user has not allowed.
type NotAllowedError string

func (url NotAllowedError) Error() string {
	return fmt.Sprintf("you have not named or confirmed the repository %+q", string(url))
}

// Hint says how to allow it.
func (url NotAllowedError) Hint() string {
	return "if its files may be copied here, pass --allow-repo " + shquote.Word(string(url))
}

// Fetcher runs git for any number of locks, once for each revision of a repository.
type Fetcher struct {
	ctx   context.Context
	allow func(context.Context, Request) bool
	clone *clone
	// commits has what each revision that is in the clone stands for.
	commits map[revision]string
}

type revision struct{ url, name string }

// NewFetcher returns one that asks allow before each fetch. No file can allow one, as a sandbox may have written it.
func NewFetcher(ctx context.Context, allow func(context.Context, Request) bool) *Fetcher {
	return &Fetcher{ctx: ctx, allow: allow, commits: map[revision]string{}}
}

// Close removes the clone that fetches have made.
func (f *Fetcher) Close() {
	if f.clone != nil {
		f.clone.remove()
	}
}

func (f *Fetcher) fetch(wanted Request, name string) (commit string, err error) {
	url := wanted.Repository
	if commit, done := f.commits[revision{url, name}]; done {
		return commit, nil
	} else if !f.allow(f.ctx, wanted) {
		return "", NotAllowedError(url)
	}
	if f.clone == nil {
		if f.clone, err = newClone(f.ctx); err != nil {
			return "", err
		}
		// From now on an interrupt only ends this context, so a question must wait in it.
		f.ctx = f.clone.ctx
	}
	if commit, err = f.clone.fetch(url, name); err != nil {
		return "", fmt.Errorf("cannot fetch %s: %w", url, err)
	}
	f.commits[revision{url, name}], f.commits[revision{url, commit}] = commit, commit
	return commit, nil
}

// Access says when a lock fetches. With the zero value it never does.
type Access struct {
	Fetcher *Fetcher
	// Verify fetches even what is pinned and whole, to see that the commit has it.
	Verify bool
	// Update moves a pin to the commit that its branch or tag now names.
	Update bool
}

func (a Access) fetches(missing error) bool {
	return a.Fetcher != nil && (missing != nil || a.Verify || a.Update)
}

// Obtain is [Lock.Read] that fetches and pins what it lacks, and keeps the file from [Lock.Prune].
// Nothing is written before [Lock.Save].
func (l *Lock) Obtain(wanted Request, candidates []string, access Access) (remote.File, []byte, error) {
	found, data, err := l.Read(wanted.File, candidates)
	if access.fetches(err) {
		found, data, err = l.fetchFile(wanted, candidates, access)
	}
	if err == nil {
		l.used[found] = true
	}
	return found, data, err
}

// ObtainRules is [Lock.Obtain] for [Lock.ReadRules].
func (l *Lock) ObtainRules(wanted Request, access Access) error {
	_, err := l.ReadRules(wanted.File)
	if access.fetches(err) {
		var r *repository
		if r, err = l.fetch(wanted, access); err == nil {
			err = l.storeRules(access.Fetcher.clone, r, wanted.Path)
		}
		if err == nil && len(r.rulesIn(wanted.Path)) == 0 {
			err = fmt.Errorf("%s has no .rego files in %s at %s", r.URL, wanted.Path, r.Commit)
		}
	}
	if err != nil {
		return err
	}
	dir := wanted.File
	for _, wanted.Path = range append(l.repository(dir).rulesIn(dir.Path), dir.Path) {
		l.used[wanted.File] = true
	}
	return nil
}

func (l *Lock) fetchFile(wanted Request, candidates []string, access Access) (remote.File, []byte, error) {
	r, err := l.fetch(wanted, access)
	if err != nil {
		return wanted.File, nil, err
	}
	for _, name := range candidates {
		if data, err := l.store(access.Fetcher.clone, r, name); err != nil || data != nil {
			wanted.Path = name
			return wanted.File, data, err
		}
	}
	return wanted.File, nil, fmt.Errorf("%s has no file %s at %s", r.URL, wanted.Path, r.Commit)
}

// store pins a file of a fetched repository. It returns nil if there is no such file.
func (l *Lock) store(from *clone, r *repository, name string) ([]byte, error) {
	data, err := from.file(r.Commit, name)
	if data == nil || err != nil {
		return nil, err
	}
	hash := hashOf(data)
	if before, pinned := r.Files[name]; pinned && before != hash {
		return nil, fmt.Errorf("%s at %s does not have the hash in %s; vendor --update pins it anew", name, r.Commit, remote.LockFile)
	}
	r.Files[name], l.stored[storedAs(hash, name)] = hash, data
	return data, nil
}

// storeRules pins the rules under a directory of a fetched repository, and no others there.
func (l *Lock) storeRules(from *clone, r *repository, dir string) error {
	names, err := from.rules(r.Commit, dir)
	if err != nil {
		return err
	}
	for _, name := range r.rulesIn(dir) {
		if !slices.Contains(names, name) {
			delete(r.Files, name)
		}
	}
	for _, name := range names {
		if _, err := l.store(from, r, name); err != nil {
			return err
		}
	}
	if !slices.Contains(r.RuleDirs, dir) {
		r.RuleDirs = slices.Sorted(slices.Values(append(r.RuleDirs, dir)))
	}
	return nil
}

// fetch returns the entry for a repository and ref, with its commit in the clone.
func (l *Lock) fetch(wanted Request, access Access) (*repository, error) {
	r := l.repository(wanted.File)
	if r != nil && (!access.Update || l.updated[r]) {
		_, err := access.Fetcher.fetch(wanted, r.Commit)
		return r, err
	}
	commit, err := access.Fetcher.fetch(wanted, wanted.Revision())
	if err != nil {
		return nil, err
	} else if r == nil {
		r = &repository{URL: wanted.Repository, Ref: wanted.Ref}
		l.Repositories = append(l.Repositories, r)
	}
	// Other files in the directory may need what was pinned before.
	before := *r
	r.Commit, r.Files, l.updated[r] = commit, map[string]string{}, true
	for name := range before.Files {
		if _, err := l.store(access.Fetcher.clone, r, name); err != nil {
			return nil, err
		}
	}
	for _, dir := range before.RuleDirs {
		if err := l.storeRules(access.Fetcher.clone, r, dir); err != nil {
			return nil, err
		}
	}
	return r, nil
}
