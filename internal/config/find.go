package config

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
)

// FileName is the file that holds a project's settings.
const FileName = ".cordonc.hcl"

// searchPath returns each path at which settings for dir could lie, the nearest first. They reach
// the root and do not stop at a repository, since whoever can add settings can add a .git too.
func searchPath(dir string) (places []string, err error) {
	// The links go first: a policy has the same settings by whatever way it is named.
	start, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	if !filepath.IsAbs(start) {
		start = filepath.Join(paths.RealAbs("."), start)
	}
	for at, below := start, ""; at != below; at, below = filepath.Dir(at), at {
		places = append(places, filepath.Join(at, FileName))
	}
	return places, nil
}

// Find returns the files of settings that apply to policies, the nearest first: the one
// that is named, or else those above the first policy. If its path is relative, so are they.
func Find(files host.FS, named string, policies []string) ([]string, error) {
	if named != "" {
		return []string{named}, nil
	} else if len(policies) == 0 {
		return nil, nil
	}
	names, err := findAbove(files, filepath.Dir(policies[0]))
	if err != nil && !paths.IsMissing(err) {
		return nil, fmt.Errorf("cannot look for %s: %w", FileName, err)
	}
	return names, nil
}

func findAbove(files host.FS, dir string) (names []string, err error) {
	places, err := searchPath(dir)
	for _, name := range places {
		if kind, err := files.Kind(filepath.ToSlash(name)); err != nil {
			return nil, err
		} else if kind == host.Missing {
			continue
		}
		if !filepath.IsAbs(dir) {
			if relative, err := filepath.Rel(paths.RealAbs("."), name); err == nil {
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
