package lockfile

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/nofollow"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/git/remote"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// Files is where a lock and its copies are read from. The zero value is the disk.
type Files struct {
	// ReadFile, if set, returns the content of the file at an absolute path.
	ReadFile func(path string) ([]byte, error)
	// EvalSymlinks follows the links among the files of ReadFile. Nil means those on the disk.
	EvalSymlinks func(path string) (string, error)
}

func (f Files) evalSymlinks(path string) (string, error) {
	if f.EvalSymlinks == nil {
		return filepath.EvalSymlinks(path)
	}
	return f.EvalSymlinks(path)
}

// OpenBeside is [Open] for the directory of a file.
func (f Files) OpenBeside(name string) (*Lock, error) {
	if !filepath.IsAbs(name) {
		name = paths.RealAbs(".") + string(filepath.Separator) + name
	}
	parent, _ := filepath.Split(name)
	dir, err := f.evalSymlinks(parent)
	if err != nil {
		return nil, err
	}
	return Open(dir, f)
}

// readIn reads a file under a directory whose path has no links. A sandbox may have
// written there, so it follows no link, which could lead to a file that was hidden.
func (f Files) readIn(dir, name string) (data []byte, err error) {
	located := filepath.Join(dir, name)
	if f.ReadFile == nil {
		data, err = nofollow.Read(located, policyfile.MaxBytes+1)
	} else if target, failure := f.evalSymlinks(located); failure == nil && target != located {
		err = fmt.Errorf("%s: it is a link", name)
	} else {
		data, err = f.ReadFile(located)
	}
	if len(data) > policyfile.MaxBytes {
		return nil, fmt.Errorf("%s is larger than the limit of 1 MiB", name)
	}
	return data, err
}

// Commit returns the commit that a pinned file is taken from.
func (l *Lock) Commit(pinned remote.File) string { return l.repository(pinned).Commit }

// CopyOf returns the name of a pinned file's copy in [remote.ModulesDir].
func (l *Lock) CopyOf(pinned remote.File) string {
	return storedAs(l.repository(pinned).Files[pinned.Path], pinned.Path)
}

// Read returns the first of the candidate paths that is pinned in a repository, and its content.
func (l *Lock) Read(wanted remote.File, candidates []string) (remote.File, []byte, error) {
	r := cmp.Or(l.repository(wanted), &repository{})
	for _, name := range candidates {
		if hash, pinned := r.Files[name]; pinned {
			wanted.Path = name
			data, err := l.readCopy(wanted, hash)
			return wanted, data, err
		}
	}
	return wanted, nil, notPinned(wanted)
}

// NameOf returns a file or directory in the spelling of those that can name it: a script's URL, or else an address.
func NameOf(file remote.File) string {
	if Script.CanPin(file.Path) {
		return file.String()
	}
	return file.Address()
}

func notPinned(wanted remote.File) error {
	return fmt.Errorf("%s is not in %s, and nothing is fetched at run time", NameOf(wanted), remote.LockFile)
}

func (l *Lock) readCopy(file remote.File, hash string) ([]byte, error) {
	if data, unsaved := l.stored[storedAs(hash, file.Path)]; unsaved {
		return data, nil
	}
	data, err := l.files.readIn(l.dir, filepath.Join(remote.ModulesDir, storedAs(hash, file.Path)))
	if err != nil {
		return nil, fmt.Errorf("cannot read the vendored copy of %s: %w", NameOf(file), policyfile.Cause(err))
	}
	// A checkout may have changed the line ends. What is returned is always what was pinned.
	withLF := bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	for _, text := range [][]byte{data, withLF, bytes.ReplaceAll(withLF, []byte("\n"), []byte("\r\n"))} {
		if hashOf(text) == hash {
			return text, nil
		}
	}
	return nil, fmt.Errorf("the vendored copy of %s has changed since it was pinned", NameOf(file))
}

// ReadRules returns the rules under a pinned directory, each named by its address.
func (l *Lock) ReadRules(dir remote.File) (rules []*diag.File, err error) {
	r := l.repository(dir)
	if r == nil || !slices.Contains(r.RuleDirs, dir.Path) || len(r.rulesIn(dir.Path)) == 0 {
		return nil, notPinned(dir)
	}
	file, size := dir, 0
	for _, file.Path = range r.rulesIn(dir.Path) {
		rule, err := policyfile.ReadDecoded(file.Address(), func(string) ([]byte, error) { return l.readCopy(file, r.Files[file.Path]) })
		if err != nil {
			return nil, err
		} else if size += len(rule.Text); size > MaxBytes {
			return nil, fmt.Errorf("the rules in %s pass the limit of %d MiB", NameOf(dir), MaxBytes>>20)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func (r *repository) rulesIn(dir string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.Files)), func(name string) bool {
		return !policyfile.IsRuleName(name) || dir != "." && !strings.HasPrefix(name, dir+"/")
	})
}
