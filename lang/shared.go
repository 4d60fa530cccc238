package lang

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/git/lockfile"
	"github.com/cordonc/cordonc/internal/git/remote"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/policy"
)

// sharedFile is a file of another repository, as the lock in one directory pins it.
type sharedFile struct {
	remote.File
	commit string
	// copy is the absolute path of the vendored file, and saved its content.
	copy  string
	saved []byte
}

// origin returns the file that a shared module is, and nil for any other source.
func (s *source) origin() *remote.File {
	if s.shared == nil {
		return nil
	}
	return &s.shared.File
}

// pinError is a failure that cordonc vendor mends.
type pinError struct{ error }

// readShared reads what a file means by an address, or a shared module by a relative path. It never fetches.
func (l *Loader) readShared(name string, by *source) (*sharedFile, error) {
	file, err := remote.Named(name, by.origin())
	if err == nil {
		err = lockfile.CheckModuleName(file)
	}
	if err != nil {
		return nil, err
	}
	lock := l.locks[by.localDir]
	if lock == nil {
		if lock, err = lockfile.Open(by.localDir, lockfile.Files{ReadFile: l.ReadFile, EvalSymlinks: l.EvalSymlinks}); err != nil {
			return nil, err
		}
		l.locks[by.localDir] = lock
	}
	_, saved, err := lock.Read(file, []string{file.Path})
	if err != nil {
		return nil, pinError{err}
	}
	return &sharedFile{file, lock.Commit(file), filepath.Join(by.localDir, remote.ModulesDir, lock.CopyOf(file)), saved}, nil
}

// openShared parses a shared module, once for each lock. It takes the directory of the file that names it.
// Its errors can be quoted, since whoever wrote its hash knew its content.
func (l *Loader) openShared(name string, by *source, at diag.Range) (*source, error) {
	shared, err := l.readShared(name, by)
	if err != nil {
		return nil, err
	}
	key := shared.Address() + "\x00" + by.localDir
	if src := l.sources[key]; src != nil {
		return src, nil
	}
	src := &source{localDir: by.localDir, dir: l.onHost(by.localDir), shared: shared}
	src.parse(shared.Address(), policyfile.FormatOf(shared.Path), shared.saved)
	src.UsedAt = at
	l.keep(key, src)
	return src, nil
}

func sharedProblem(what string, at diag.Range, err error) diag.Diagnostic {
	problem := diag.Errorf(at, "cannot use the %s: %v", what, err)
	if errors.As(err, new(pinError)) {
		return problem.WithHint("run: cordonc vendor %s", at.InOwnFiles().Filename())
	}
	return problem
}

// lockSources returns the entries of [policy.Policy.Sources] for the lock in a directory, and its copies.
func (l *Loader) lockSources(dir string) []policy.Path {
	entry := func(name string) []policy.Path {
		return l.sourceEntry(l.locate(dir, name), &diag.File{Name: name})
	}
	return slices.Concat(entry(remote.LockFile), entry(remote.ModulesDir))
}
