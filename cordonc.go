// Package cordonc compiles sandbox policies, and is the only copy of the pipeline:
//
//	load → merge → flags → select → baseline → resolve → lint → plan → emit
//
// [Load] reads and merges a [Source], [Check] lints it, [Build] emits it for a
// target, and [Prepare] readies it for package run.
//
// A refused policy is an error of type [diag.List], which holds every problem with
// its place. Any other error means that cordonc could not do its job.
package cordonc

import (
	"errors"
	"path"
	"slices"

	"github.com/cordonc/cordonc/compile/targets"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

// Source says what a policy is made of. Any part may be left out.
type Source struct {
	// Files are merged left to right.
	Files []string
	// Policies, built in Go, are merged after the files.
	Policies []policy.Policy
	// Presets are added as a use block would add them.
	Presets []diag.Name
	// Flags wins over the rest, as [policy.Policy.Override] describes.
	Flags policy.Policy
	Vars  []lang.Var
	// Config names a file of settings, in place of the nearest above the first file. It lifts no ceiling or required rule.
	Config string
	// RuleDirs hold lint rules, besides those that the settings name.
	RuleDirs []string
	// ReadFile returns the content of the file at an absolute path. Nil means the disk.
	ReadFile func(path string) ([]byte, error)

	// evalSymlinks, if set, follows the links among the files of ReadFile.
	evalSymlinks func(dir string) (string, error)
	// unsaved is set by [Editor.Check].
	unsaved map[string][]byte
	// wrapped is set by [Source.Wrapped].
	wrapped bool
	// common is set by [Source.Batch], or else once the source is loaded.
	common *common
}

// Loaded is a merged policy, with the host that it was loaded for.
type Loaded struct {
	Policy   policy.Policy
	Host     host.Host
	Warnings diag.List
	// Form decides how messages say to accept a gap.
	Form gapname.Form

	source Source
	loader *lang.Loader
	// linters is nil unless the policy shares them with others.
	linters *linters
	bounds  *bounds
}

// Load reads and merges a policy for a host, such as [host.Local] or one from [HostFor].
func Load(source Source, h host.Host) (*Loaded, error) {
	return loadToEnforce(source, lang.Options{Host: h})
}

func loadToEnforce(source Source, options lang.Options) (*Loaded, error) {
	options.Vars, options.ReadFile = source.Vars, source.ReadFile
	loaded, err := load(source, lang.NewLoader(options))
	if err != nil {
		return nil, err
	}
	if source.wrapped {
		loaded.Policy.Sources = nil
	}
	loaded.protectSettings()
	return loaded, nil
}

func load(source Source, loader *lang.Loader) (*Loaded, error) {
	var problems diag.List
	var failures []error
	collect := func(p policy.Policy, err error) policy.Policy {
		if list, refused := errors.AsType[diag.List](err); refused {
			problems.Add(list...)
		} else if err != nil {
			failures = append(failures, err)
		}
		return p
	}
	var presets, files []policy.Policy
	for _, name := range source.Files {
		files = append(files, collect(loader.File(name)))
	}
	for _, name := range source.Presets {
		presets = append(presets, collect(loader.Preset(name.Text, name.At)))
	}
	if len(failures) > 0 {
		return nil, errors.Join(failures...)
	}
	for _, built := range append(slices.Clip(source.Policies), source.Flags) {
		problems.Add(built.Validate()...)
	}

	merged := policy.Merge(append(files, source.Policies...)...)
	if len(presets) > 0 {
		merged = policy.Combine(append(presets, merged)...)
	}
	merged = merged.Override(source.Flags)
	problems.Add(enforce.CheckAccepted(merged.AcceptGaps, targets.Names[gapname.Enforcer]())...)
	for _, branch := range merged.Branches {
		problems.Add(enforce.CheckAccepted(branch.Body.AcceptGaps, targets.Names[gapname.Enforcer]())...)
	}
	problems.Add(loader.Finish()...)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	if source.common == nil {
		source.common = new(common)
	}
	return &Loaded{Policy: merged, Host: loader.Host, Warnings: problems, Form: source.form(), source: source, loader: loader, linters: source.common.linters, bounds: newBounds(source, loader)}, nil
}

// Resolve ties the policy to its host, for a command that may be empty. It does not lint.
func (l *Loaded) Resolve(command []string, search policy.Search) (*policy.Resolved, diag.List) {
	launch := policy.Condition{Platform: l.Host.OS}
	if len(command) > 0 {
		launch.Program = path.Base(command[0])
	}
	return l.resolveSelected(l.Policy.Select(launch), launch.Program, search)
}

func (l *Loaded) resolveSelected(selected policy.Policy, program string, search policy.Search) (*policy.Resolved, diag.List) {
	options := policy.ResolveOptions{Selected: true, Program: program, Search: search, Form: l.Form}
	var baselineErr error
	if selected.Baseline.Or(true) {
		options.Baseline, baselineErr = l.source.common.baseline(l.loader.Host, enforce.NeedsCertificates(selected))
	}
	resolved, problems := policy.Resolve(selected, l.Host, options)
	if baselineErr != nil {
		problems.Add(diag.Errorf(diag.Range{}, "cannot load the baseline: %v", baselineErr))
	}
	return resolved, problems
}

// Accepting returns the source with what --accept-gap adds for an enforcer. As part
// of the policy, those gaps are judged by lint and by the ceiling.
func (s Source) Accepting(enforcer gapname.Enforcer, gaps []string) (Source, error) {
	entries, problems := enforce.AcceptedByFlag(enforcer, gaps, targets.Names[gapname.Enforcer]())
	s.Flags.AcceptGaps = slices.Concat(s.Flags.AcceptGaps, entries)
	return s, problems.Err()
}

func (s Source) form() gapname.Form {
	switch {
	case slices.ContainsFunc(s.Files, policyfile.HCL.Reads):
		return gapname.GivenInHCL
	case len(s.Policies) > 0:
		return gapname.GivenInGo
	case len(s.Files) == 0 || slices.ContainsFunc(s.Files, policyfile.INI.Reads) || s.Flags.AllowNetwork.On:
		return gapname.GivenByFlags
	}
	return gapname.GivenInCordonJSON
}
