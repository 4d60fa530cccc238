package cordonc

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/lint"
	"github.com/cordonc/cordonc/policy"
)

// protectSettings keeps the command from changing what a later run would find: the settings above each
// policy and the current directory, their rules, and their ceilings. Broken settings are for lint to report.
func (l *Loaded) protectSettings() {
	var protected policy.Policy
	reserve := func(dir, pattern string) {
		for _, onHost := range l.loader.Source(filepath.Join(dir, lint.ConfigName)) {
			onHost.Dir, onHost.Text = filepath.ToSlash(filepath.Dir(onHost.Text)), pattern
			protected.Reserved = append(protected.Reserved, onHost)
		}
	}
	protect := func(name string) { protected.Sources = append(protected.Sources, l.loader.Source(name)...) }

	names := l.settingsPlaces()
	// A pipe can be read only once.
	if info, err := os.Stat(l.source.Config); err == nil && info.Mode().IsRegular() {
		names = append(names, l.source.Config)
	}
	for _, name := range names {
		if _, err := os.Lstat(name); err != nil {
			if l.Host.Local {
				reserve(filepath.Dir(name), lint.ConfigName)
			}
			continue
		}
		config, _ := lint.ReadConfig(name)
		if name == l.source.Config || config.Ceiling.Text != "" || len(config.Required) > 0 {
			protect(name)
		} else {
			reserve(filepath.Dir(name), lint.ConfigName)
		}
		for _, dir := range config.RuleDirs {
			// One that holds the settings is the whole project.
			if !paths.Within(filepath.ToSlash(realPath(filepath.Dir(name))), filepath.ToSlash(realPath(dir))) {
				protect(dir)
			}
			if l.Host.Local {
				reserve(dir, "./**/*.rego")
			}
		}
		if config.Ceiling.Text != "" {
			if ceiling, _, err := l.ceiling(config.Ceiling); err == nil {
				protected.Sources = append(protected.Sources, ceiling.Policy.Sources...)
			}
		}
	}
	if l.Host.Local {
		protected.Reserved = append(protected.Reserved, policy.Path{Text: "**/" + lint.ConfigName, At: diag.Range{File: &diag.File{Name: lint.ConfigName}}})
	}
	l.Policy.Sources = slices.Concat(l.Policy.Sources, protected.Sources)
	l.Policy.Reserved = slices.Concat(l.Policy.Reserved, protected.Reserved)
}

// settingsPlaces returns where a later run would look for settings. Output for another
// machine leaves out what lies above the repository, which that machine does not have.
func (l *Loaded) settingsPlaces() (all []string) {
	var dirs []string
	for _, file := range l.source.Files {
		dirs = append(dirs, filepath.Dir(file))
	}
	if l.Host.Local {
		dirs = append(dirs, filepath.FromSlash(l.Host.Cwd))
	}
	for _, dir := range dirs {
		places, _ := lint.ConfigPlaces(dir)
		if !l.Host.Local {
			places = withinRepository(places)
		}
		all = append(all, slices.DeleteFunc(places, func(name string) bool { return slices.Contains(all, name) })...)
	}
	return all
}

// withinRepository drops the places above the outermost repository, if there is one.
func withinRepository(places []string) []string {
	for i, name := range slices.Backward(places) {
		if kind, _ := host.Disk().Kind(filepath.Join(filepath.Dir(name), ".git")); kind != host.Missing {
			return places[:i+1]
		}
	}
	return places
}

// withholdDenied keeps an error about settings from quoting a rule or a ceiling that the policy denies.
func (l *Loaded) withholdDenied(err error) error {
	setup, placed := errors.AsType[*lint.SetupError](err)
	if !placed {
		return err
	}
	resolved, _ := l.Resolve(nil, policy.SearchNothing)
	return &lint.SetupError{Problems: setup.Problems.Withhold(func(name string) string {
		rule := resolved.HostCursor(filepath.ToSlash(realPath(name))).Protection(false)
		if name == "" || name == l.source.Config || filepath.Base(name) == lint.ConfigName || rule == nil || rule.Effect != policy.EffectDeny {
			return ""
		}
		return fmt.Sprintf("the settings lead to it, and %s denies it", rule.Entry.At)
	})}
}
