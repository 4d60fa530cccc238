package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/memo"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/git/remote"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

// Protection returns the entries that keep the command from changing what a later run would find: the settings above each
// policy and the current directory, the machine's, their rules, and their ceilings. Broken settings are for lint to report.
// named is the file given by --config, if any, and ceilingSources returns the files that a ceiling is read from.
func (r *Reader) Protection(loader *lang.Loader, policies []string, named string, ceilingSources func(diag.Name) []policy.Path) (protected policy.Policy) {
	var byDir memo.Map[string, []policy.Path]
	reserve := func(dir, pattern string) {
		sources, _ := byDir.Get(dir, func() ([]policy.Path, error) { return loader.Source(filepath.Join(dir, FileName)), nil })
		for _, onHost := range sources {
			onHost.Dir, onHost.Text = filepath.ToSlash(filepath.Dir(onHost.Text)), pattern
			protected.Reserved = append(protected.Reserved, onHost)
		}
	}
	protect := func(name string) { protected.Sources = append(protected.Sources, loader.Source(name)...) }

	names := r.settingsPlaces(loader.Host, policies)
	// Output for another machine must not depend on this one's files.
	if kind, _ := r.kind(SystemFile); loader.Host.Local && kind != host.Missing {
		names = append(names, SystemFile)
	} else if loader.Host.Local {
		reserve("/etc", strings.TrimPrefix(SystemFile, "/etc/"))
	}
	// A pipe is no file to protect.
	if info, err := os.Stat(named); err == nil && info.Mode().IsRegular() {
		names = append(names, named)
	}
	for _, name := range names {
		if kind, _ := r.kind(name); kind == host.Missing {
			if loader.Host.Local {
				reserve(filepath.Dir(name), FileName)
			}
			continue
		}
		config, _ := r.file(name)
		if name == named || name == SystemFile || config.Ceiling.Text != "" || len(config.Required)+len(config.SharedRules) > 0 {
			protect(name)
		} else {
			reserve(filepath.Dir(name), FileName)
		}
		if len(config.SharedRules) > 0 {
			protect(filepath.Join(filepath.Dir(name), remote.LockFile))
			protect(filepath.Join(filepath.Dir(name), remote.ModulesDir))
		} else if loader.Host.Local {
			reserve(filepath.Dir(name), remote.LockFile)
		}
		for _, dir := range config.RuleDirs {
			// One that contains the settings is the whole project.
			if !paths.Within(filepath.ToSlash(paths.RealAbs(filepath.Dir(name))), filepath.ToSlash(paths.RealAbs(dir))) {
				protect(dir)
			}
			if loader.Host.Local {
				reserve(dir, "./**/*.rego")
			}
		}
		if config.Ceiling.Text != "" {
			protected.Sources = append(protected.Sources, ceilingSources(config.Ceiling)...)
		}
	}
	if loader.Host.Local {
		// A planted pin would answer for an address that the user writes later.
		for _, file := range policies {
			reserve(filepath.Dir(file), remote.LockFile)
		}
		protected.Reserved = append(protected.Reserved, policy.Path{Text: "**/" + FileName, At: diag.Range{File: &diag.File{Name: FileName}}})
	}
	return protected
}

// settingsPlaces returns where a later run would look for settings. Output for another
// machine leaves out what lies above the repository, which that machine does not have.
func (f *Finder) settingsPlaces(h host.Host, policies []string) (all []string) {
	var dirs []string
	for _, file := range policies {
		dirs = append(dirs, filepath.Dir(file))
	}
	if h.Local {
		dirs = append(dirs, filepath.FromSlash(h.Cwd))
	}
	for _, dir := range dirs {
		places, _ := f.searchPath(dir)
		if !h.Local {
			places = f.withinRepository(places)
		}
		all = append(all, slices.DeleteFunc(slices.Clone(places), func(name string) bool { return slices.Contains(all, name) })...)
	}
	return all
}

// withinRepository drops the places above the outermost repository, if there is one.
func (f *Finder) withinRepository(places []string) []string {
	for i, name := range slices.Backward(places) {
		if kind, _ := f.kind(filepath.Join(filepath.Dir(name), ".git")); kind != host.Missing {
			return places[:i+1]
		}
	}
	return places
}
