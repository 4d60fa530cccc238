package policyfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/git/gitrev"
	"github.com/cordonc/cordonc/internal/git/remote"
)

// Past is the files of this machine, with those of one repository as they were at a revision.
type Past struct {
	*gitrev.Revision
}

// Locate returns the absolute path that a name led to, without links.
func (p Past) Locate(name string) (string, error) {
	if !filepath.IsAbs(name) {
		name = paths.RealAbs(".") + string(filepath.Separator) + name
	}
	return p.EvalSymlinks(name)
}

// ReadFile returns what a file contained.
func (p Past) ReadFile(name string) ([]byte, error) {
	located, err := p.Locate(name)
	if err != nil {
		return nil, err
	} else if p.Contains(located) {
		return p.Revision.ReadFile(located)
	}
	return ReadRegular(located)
}

// Versions are the names of a policy at a revision and now. A new policy has no Old, and a removed one no New.
type Versions struct {
	Old, New string
	// Lost says that a search does not find New.
	Lost bool
}

// Survey is what lies under some paths, at a revision and now.
type Survey struct {
	// Policies are sorted, and each that has kept its name or resembles a new one has both.
	Policies []Versions
	// Dirs are the directories that a search now enters.
	Dirs []string
	// Unreadable are the submodules that have changed and are not checked out.
	Unreadable []string
	// ChangedLinks are those of the whole repository, as [gitrev.Revision.ChangedLinks] gives them.
	ChangedLinks map[string]string

	past Past
	// others are the files of the work tree that are not among the policies.
	others []string
}

// Survey finds the policies at or under roots as [Find] does, then and now.
func (p Past) Survey(roots []string) (*Survey, error) {
	files, unreadable, err := p.WorkTree()
	if err != nil {
		return nil, err
	}
	s := &Survey{past: p}
	if s.ChangedLinks, err = p.ChangedLinks(files); err != nil {
		return nil, err
	}
	former, present := map[string]bool{}, map[string]bool{}
	for _, root := range roots {
		located, err := p.Locate(root)
		if err != nil {
			return nil, err
		}
		if !p.Contains(located) {
			// A policy may be a link that leaves the repository.
			if located = filepath.Join(paths.RealAbs(filepath.Dir(root)), filepath.Base(root)); !p.Contains(located) {
				return nil, fmt.Errorf("%s is outside the repository", root)
			}
		}
		old := p.Files(located)
		for _, file := range old {
			if rest, _ := filepath.Rel(located, file); rest == "." || isSearchedFor(rest) {
				former[filepath.Join(root, rest)] = true
			}
		}
		for _, dir := range unreadable {
			if paths.Within(filepath.ToSlash(dir), filepath.ToSlash(located)) {
				s.Unreadable = append(s.Unreadable, Relative(dir))
			}
		}
		if _, err := os.Lstat(root); err != nil && len(old) > 0 {
			continue
		}
		found, failures := FindVisiting([]string{root}, func(dir string) { s.Dirs = append(s.Dirs, dir) })
		// A policy that has become a broken link is reported as lost.
		if err := errors.Join(slices.DeleteFunc(failures, func(err error) bool {
			failure, _ := errors.AsType[*FileError](err)
			return former[filepath.Clean(failure.Name)]
		})...); err != nil {
			return nil, err
		}
		for _, file := range found {
			present[filepath.Clean(file)] = true
		}
	}
	s.pair(former, present, files)
	return s, nil
}

// Relative returns an absolute path as it is named from the current directory.
func Relative(path string) string {
	if relative, err := filepath.Rel(paths.RealAbs("."), path); err == nil {
		return relative
	}
	return path
}

// isSearchedFor reports whether a search of a directory finds a file at this path below it.
func isSearchedFor(path string) bool {
	return IsPolicyName(filepath.Base(path)) && !slices.ContainsFunc(strings.Split(filepath.ToSlash(path), "/"), isSkippedDir)
}

func (s *Survey) pair(former, present map[string]bool, workTree []string) {
	var added []string
	found := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(present)) {
		if found[filepath.Join(paths.RealAbs(filepath.Dir(name)), filepath.Base(name))] = true; !former[name] {
			added = append(added, name)
		}
	}
	s.others = slices.DeleteFunc(workTree, func(path string) bool { return found[path] || remote.IsVendored(filepath.ToSlash(Relative(path))) })
	for _, name := range slices.Sorted(maps.Keys(former)) {
		versions := Versions{Old: name}
		if _, err := os.Lstat(name); err == nil {
			versions.New, versions.Lost = name, !present[name]
		} else if closest, likeness := s.closest(name, added); likeness >= alike {
			versions.New, added = closest, slices.DeleteFunc(added, func(other string) bool { return other == closest })
		}
		s.Policies = append(s.Policies, versions)
	}
	for _, name := range added {
		s.Policies = append(s.Policies, Versions{New: name})
	}
	slices.SortFunc(s.Policies, func(a, b Versions) int { return cmp.Compare(cmp.Or(a.New, a.Old), cmp.Or(b.New, b.Old)) })
}

// alike is the likeness from which one file is taken for another's new name.
const alike = 0.5

// closest returns the file that has the largest share of an old one's lines. Lying in its directory counts as much as half of them.
func (s *Survey) closest(old string, files []string) (closest string, likeness float64) {
	text, _ := s.past.ReadFile(old)
	lines := slices.Collect(bytes.Lines(text))
	for _, file := range files {
		now, _ := ReadRegular(file)
		score := 0.0
		for _, line := range lines {
			if bytes.Contains(now, bytes.TrimSpace(line)) {
				score += 1 / float64(len(lines))
			}
		}
		if filepath.Dir(file) == filepath.Dir(old) {
			score += alike
		}
		if closest == "" || score > likeness {
			closest, likeness = file, score
		}
	}
	return closest, likeness
}

// Successor returns the file outside the survey that a removed policy may have become, or nothing. It asks
// isPolicy of each new file, and of each changed one in HCL. One that a wider search would find must resemble the old.
func (s *Survey) Successor(old string, isPolicy func(name string) bool) string {
	var candidates []string
	for _, path := range s.others {
		name := Relative(path)
		if s.past.Has(path) {
			if filepath.Ext(path) != ".hcl" {
				continue
			}
			then, _ := s.past.ReadFile(path)
			if now, _ := ReadRegular(path); bytes.Equal(then, now) {
				continue
			}
		}
		if isSearchedFor(name) {
			if _, likeness := s.closest(old, []string{name}); likeness < alike {
				continue
			}
		}
		if isPolicy(name) {
			candidates = append(candidates, name)
		}
	}
	closest, _ := s.closest(old, candidates)
	return closest
}
