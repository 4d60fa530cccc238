package config

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/memo"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// FileName is the file that holds a project's settings.
const FileName = ".cordonc.hcl"

// SystemFile holds the settings that bind every policy on a machine.
const SystemFile = "/etc/cordonc/settings.hcl"

// IsSearchedFor reports whether a file is read as settings without being named.
func IsSearchedFor(name string) bool { return filepath.Base(name) == FileName || name == SystemFile }

// Finder looks for settings, and asks the disk about each place once. Its zero value is ready, and safe for concurrent use.
type Finder struct {
	places   memo.Map[string, []string]
	kinds    memo.Map[string, host.Kind]
	realDirs memo.Map[string, string]
	named    memo.Map[string, []byte]
}

// readNamed reads a file once for all the readers that share f, because a pipe would be empty the second time.
func (f *Finder) readNamed(name string) ([]byte, error) {
	return f.named.Get(name, func() ([]byte, error) { return policyfile.Read(name) })
}

func (f *Finder) kind(name string) (host.Kind, error) {
	return f.kinds.Get(name, func() (host.Kind, error) { return host.Disk().Kind(filepath.ToSlash(name)) })
}

func (f *Finder) realDir(dir string) string {
	found, _ := f.realDirs.Get(dir, func() (string, error) { return paths.RealAbs(dir), nil })
	return found
}

// searchPath returns each path at which settings for dir could lie, the nearest first. They reach
// the root and do not stop at a repository, since whoever can add settings can add a .git too.
func (f *Finder) searchPath(dir string) ([]string, error) {
	return f.places.Get(dir, func() (places []string, err error) {
		// The links go first: a policy has the same settings by whatever way it is named.
		start, err := filepath.EvalSymlinks(dir)
		if err != nil {
			return nil, err
		}
		if !filepath.IsAbs(start) {
			start = filepath.Join(f.realDir("."), start)
		}
		for at, below := start, ""; at != below; at, below = filepath.Dir(at), at {
			places = append(places, filepath.Join(at, FileName))
		}
		return places, nil
	})
}

// Found names the files of settings that apply to a policy. Each list has the nearest first.
type Found struct {
	// Own are those whose first gives the levels, the rules and the golden targets.
	Own []string
	// Others bind only with their ceilings and required rules.
	Others [][]string
}

// Find returns the settings above each policy and the current directory, and the machine's. The
// policies' own are the file that is named, or else those above the first. A relative path gives relative names.
func (f *Finder) Find(named string, policies []string) (found Found, err error) {
	var all [][]string
	for _, policy := range append(slices.Clip(policies), FileName) {
		names, err := f.findAbove(filepath.Dir(policy))
		if err != nil && !paths.IsMissing(err) {
			return Found{}, fmt.Errorf("cannot look for %s: %w", FileName, err)
		}
		all = append(all, names)
	}
	if named != "" {
		found.Own = []string{named}
	} else if len(policies) > 0 {
		found.Own = all[0]
	}
	// A list that starts within another is the rest of that one.
	covered := map[string]bool{}
	cover := func(names []string) {
		for _, name := range names {
			covered[f.locate(name)] = true
		}
	}
	if named == "" {
		cover(found.Own)
	}
	for _, names := range all {
		if len(names) > 0 && !covered[f.locate(names[0])] {
			found.Others = append(found.Others, names)
			cover(names)
		}
	}
	if kind, err := f.kind(SystemFile); err != nil && !paths.IsMissing(err) {
		return Found{}, fmt.Errorf("cannot look for %s: %w", SystemFile, err)
	} else if err == nil && kind != host.Missing {
		found.Others = append(found.Others, []string{SystemFile})
	}
	return found, nil
}

// locate returns the absolute name of a file, without links in its directories.
func (f *Finder) locate(name string) string {
	return filepath.Join(f.realDir(filepath.Dir(name)), filepath.Base(name))
}

func (f *Finder) findAbove(dir string) (names []string, err error) {
	places, err := f.searchPath(dir)
	for _, name := range places {
		if kind, err := f.kind(name); err != nil {
			return nil, err
		} else if kind == host.Missing {
			continue
		}
		if !filepath.IsAbs(dir) {
			if relative, err := filepath.Rel(f.realDir("."), name); err == nil {
				name = relative
			}
		}
		names = append(names, name)
	}
	return names, err
}

// AddRuleDirs adds directories that the user has named.
func (c *Config) AddRuleDirs(dirs ...string) {
	c.RuleDirs = append(c.RuleDirs, dirs...)
	for _, dir := range dirs {
		c.ForeignDirs = slices.DeleteFunc(c.ForeignDirs, func(foreign string) bool { return foreign == paths.RealAbs(dir) })
	}
}
