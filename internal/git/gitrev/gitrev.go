// Package gitrev reads files as they were at a revision of a git repository, and of its submodules.
//
// It runs only git's plumbing, so no filter or hook runs and the work tree is left alone. Replace
// refs are ignored, since they would let a revision show other files. Paths are those of the work tree, and absolute.
package gitrev

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The modes that git gives to what is not a file.
const (
	linkMode      = "120000"
	submoduleMode = "160000"
)

// maxLinks is as many as Linux follows in one path.
const maxLinks = 40

// ErrSubmodule is the error for a file in a submodule whose commit is not at hand.
var ErrSubmodule = errors.New("its submodule is not checked out, or lacks the commit")

// Revision is one tree of a repository. Its files can be read concurrently.
type Revision struct {
	top     *repository
	opened  []*repository
	entries map[string]entry
	// unread contains the submodules whose files are not in entries.
	unread []string
}

// entry is a file, a link or a submodule.
type entry struct {
	mode, id string
	in       *repository
}

// Open finds a revision in the repository that contains dir.
func Open(ctx context.Context, dir, revision string) (*Revision, error) {
	top := &repository{ctx: ctx, dir: dir}
	found, err := top.git("rev-parse", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	top.dir = filepath.FromSlash(strings.TrimSuffix(found, "\n"))
	commit, err := top.git("rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return nil, fmt.Errorf("the repository has no revision %q; a shallow clone may have to fetch it", revision)
	}
	r := &Revision{top: top, entries: map[string]entry{}}
	return r, r.add(top, strings.TrimSpace(commit))
}

// add lists a commit of a repository, and those of its submodules.
func (r *Revision) add(in *repository, commit string) error {
	r.opened = append(r.opened, in)
	listed, err := in.list("ls-tree", "-r", "-z", "--full-tree", "--", commit)
	for path, fields := range listed {
		e := entry{mode: fields[0], id: fields[2], in: in}
		if r.entries[path] = e; e.mode == submoduleMode {
			if sub := in.submodule(path); sub == nil || r.add(sub, e.id) != nil {
				r.unread = append(r.unread, path)
			}
		}
	}
	return err
}

// Close ends the processes that read files.
func (r *Revision) Close() (err error) {
	for _, in := range r.opened {
		err = errors.Join(err, in.close())
	}
	return err
}

// Contains reports whether a path lies in the work tree.
func (r *Revision) Contains(path string) bool { return within(path, r.top.dir) }

func within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, string(filepath.Separator))+string(filepath.Separator))
}

// Has reports whether the revision has a file or link at a path with no links in its directories.
func (r *Revision) Has(path string) bool { return r.entries[path].in != nil }

// Files returns, sorted, the files and links at or under a path with no links in it.
func (r *Revision) Files(path string) (files []string) {
	for name, e := range r.entries {
		if e.mode != submoduleMode && within(name, path) {
			files = append(files, name)
		}
	}
	slices.Sort(files)
	return files
}

// EvalSymlinks follows the links of the revision, and outside the work tree those of the disk. The path need not exist.
func (r *Revision) EvalSymlinks(path string) (string, error) {
	split := func(path string) []string {
		return strings.Split(filepath.ToSlash(path[len(filepath.VolumeName(path)):]), "/")
	}
	rootOf := func(path string) string { return filepath.VolumeName(path) + string(filepath.Separator) }
	at, rest := rootOf(path), split(path)
	for links := 0; len(rest) > 0; {
		at, rest = filepath.Join(at, rest[0]), rest[1:]
		target, err := r.readLink(at)
		if err != nil {
			return "", err
		} else if target == "" {
			continue
		} else if links++; links > maxLinks {
			return "", fmt.Errorf("%s leads through too many links: %w", path, fs.ErrNotExist)
		}
		if at, rest = filepath.Dir(at), append(split(target), rest...); filepath.IsAbs(target) {
			at = rootOf(target)
		}
	}
	return at, nil
}

// readLink returns nothing for what is not a link.
func (r *Revision) readLink(path string) (string, error) {
	if !r.Contains(path) {
		target, _ := os.Readlink(path)
		return target, nil
	} else if e := r.entries[path]; e.mode == linkMode {
		target, err := e.in.blob(e.id)
		return string(target), err
	}
	return "", nil
}

// ReadFile returns the content of a file of the work tree, whose path has no links in it.
func (r *Revision) ReadFile(path string) ([]byte, error) {
	if e := r.entries[path]; e.in != nil && e.mode != submoduleMode {
		return e.in.blob(e.id)
	} else if slices.ContainsFunc(r.unread, func(dir string) bool { return within(path, dir) }) {
		return nil, ErrSubmodule
	}
	return nil, fs.ErrNotExist
}

// WorkTree lists the present state of the repository and its submodules, sorted: the files that git does not
// ignore, and the submodules that are not checked out although their commit is not that of the revision.
func (r *Revision) WorkTree() (files, unreadable []string, err error) {
	for pending := []*repository{r.top}; len(pending) > 0; pending = pending[1:] {
		in := pending[0]
		staged, err := in.list("ls-files", "-z", "--stage")
		if err != nil {
			return nil, nil, err
		}
		untracked, err := in.git("ls-files", "-z", "--others", "--exclude-standard")
		if err != nil {
			return nil, nil, err
		}
		for name := range records(untracked) {
			files = append(files, filepath.Join(in.dir, name))
		}
		for path, fields := range staged {
			if fields[0] != submoduleMode {
				files = append(files, path)
			} else if sub := in.submodule(path); sub != nil {
				pending = append(pending, sub)
			} else if r.entries[path].id != fields[1] {
				unreadable = append(unreadable, path)
			}
		}
	}
	slices.Sort(files)
	slices.Sort(unreadable)
	return files, unreadable, nil
}
