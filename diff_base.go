package cordonc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/base/progress"
	"github.com/cordonc/cordonc/internal/git/gitrev"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/lang"
)

// FileStatus says what has become of a policy file.
type FileStatus string

// The statuses. An added policy is compared with the empty one, and a removed one with nothing.
const (
	Kept    FileStatus = "kept"
	Added   FileStatus = "added"
	Removed FileStatus = "removed"
)

// Comparison is how one policy has changed.
type Comparison struct {
	File    string
	Status  FileStatus
	Changes Changes
}

// DiffBase compares each policy at or under paths with itself at a revision of its git
// repository, where it has the modules of that revision. No path means the current directory.
func DiffBase(ctx context.Context, revision string, paths []string, vars []lang.Var) ([]Comparison, error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	b, err := newBatch(vars)
	if err != nil {
		return nil, err
	}
	base, err := gitrev.Open(ctx, nearestDir(paths[0]), revision)
	if err != nil {
		return nil, err
	}
	defer base.Close()
	files, err := policiesOf(base, paths)
	if err != nil {
		return nil, err
	}

	task := progress.Start("comparing", len(files))
	defer task.Done()
	var comparisons []Comparison
	var problems diag.List
	for _, file := range files {
		comparison, err := b.sinceBase(base, Source{Files: []string{file}, Vars: vars})
		if list, refused := errors.AsType[diag.List](err); refused {
			problems.Add(list...)
		} else if err != nil {
			return nil, err
		}
		comparisons = append(comparisons, comparison)
		task.Step()
	}
	if err := errors.Join(problems.Err(), b.finish()); err != nil {
		return nil, err
	}
	return comparisons, nil
}

// nearestDir returns the path if it is a directory, or else the nearest one above it.
func nearestDir(path string) string {
	for {
		if info, err := os.Stat(path); err == nil && info.IsDir() || path == filepath.Dir(path) {
			return path
		}
		path = filepath.Dir(path)
	}
}

// located returns the absolute path of a file that may be gone, without links in its directories.
func located(path string) string {
	dir := nearestDir(path)
	rest, _ := filepath.Rel(dir, path)
	return filepath.Join(paths.RealAbs(dir), rest)
}

// policiesOf returns, sorted, the policies at or under paths that exist now or did at the revision.
func policiesOf(base *gitrev.Revision, paths []string) ([]string, error) {
	files := map[string]bool{}
	for _, path := range paths {
		root := located(path)
		former, err := base.Files(root)
		if err != nil {
			return nil, err
		}
		for _, file := range former {
			if rest, _ := filepath.Rel(root, file); rest == "." || policyfile.IsPolicyName(filepath.Base(file)) {
				files[filepath.Join(path, rest)] = true
			}
		}
		if _, err := os.Lstat(path); err != nil && len(former) > 0 {
			continue
		}
		present, failures := policyfile.Find([]string{path})
		if len(failures) > 0 {
			return nil, errors.Join(failures...)
		}
		for _, file := range present {
			files[filepath.Clean(file)] = true
		}
	}
	if len(files) == 0 {
		return nil, errors.New("found no policy.hcl, cordon.hcl or *.cordon.hcl; name the files to compare")
	}
	return slices.Sorted(maps.Keys(files)), nil
}

// recording returns a reader that keeps what it has read.
func recording(read func(string) ([]byte, error)) (func(string) ([]byte, error), map[string][]byte) {
	texts := map[string][]byte{}
	return func(path string) (text []byte, err error) {
		texts[path], err = read(path)
		return texts[path], err
	}, texts
}

func (b *batch) sinceBase(base *gitrev.Revision, source Source) (Comparison, error) {
	c := Comparison{File: source.Files[0], Status: Kept}
	if _, err := os.Lstat(c.File); errors.Is(err, fs.ErrNotExist) {
		c.Status = Removed
		return c, nil
	}
	var nowTexts, thenTexts map[string][]byte
	former := source
	source.ReadFile, nowTexts = recording(policyfile.ReadRegular)
	former.ReadFile, thenTexts = recording(func(path string) ([]byte, error) {
		if base.Holds(path) {
			return base.ReadFile(path)
		}
		return policyfile.ReadRegular(path)
	})
	after, err := b.load(source, true)
	if err != nil {
		return c, err
	}

	var doubt string
	before, err := b.load(former, true)
	switch problems, refused := errors.AsType[diag.List](err); {
	case refused:
		doubt = fmt.Sprintf("is compared with the empty policy, because the old one is not valid: %s: %s", problems[0].At, problems[0].Message)
	case errors.Is(err, fs.ErrNotExist):
		c.Status = Added
	case err != nil:
		return c, err
	case maps.EqualFunc(nowTexts, thenTexts, bytes.Equal):
		return c, nil
	}
	if before == nil {
		if before, err = Load(Source{}, after.Host); err != nil {
			return c, err
		}
	}
	if after.loader.Incomplete() || before.loader.Incomplete() {
		doubt = "is compared only in part, because a variable has no value: pass --var"
	}
	if c.Changes, err = compare(before, after, nil); doubt != "" {
		c.Changes = slices.Insert(c.Changes, 0, Change{Change: undecided("policy", diag.Range{}, "", doubt)})
	}
	return c, err
}
