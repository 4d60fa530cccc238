package targets

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/explain"
	"github.com/cordonc/cordonc/policy"
)

// Descriptor is all that the rest of cordonc knows of a target.
type Descriptor struct {
	Name compile.Target
	// Summary is its line in the help of build.
	Summary string
	// System is where its output is enforced.
	System host.OS
	// Formats has the default first.
	Formats []Format
	// Readable is the default format as goldens keep it: one thing a line, with no source positions.
	Readable emitter
	Domain   explain.Domain
	// Search is how much it needs to know of the host's files.
	Search policy.Search
	// Gaps are all that its formats can report.
	Gaps []enforce.Gap
	// AlwaysPortable is true if its output never runs on this machine's files, and so is built for the reference host.
	AlwaysPortable bool
	// TakesImage, TakesName, TakesWrap and TakesVolumes say which of those options of build it has a use for.
	TakesImage, TakesName, TakesWrap, TakesVolumes bool
	// ForwardsPorts is true if the engine brings listen_ports in from outside the loopback, so that a wrapped command must be let listen there.
	ForwardsPorts bool
}

// StandIn returns a fixed launch, for output that is read and never run.
func (d Descriptor) StandIn(command ...string) compile.Launch {
	return compile.Launch{Command: command, Image: lists.Either(d.TakesImage, "image", ""), Name: lists.Either(d.TakesName, "name", "")}
}

// WrappedDomain is the Domain of the target with --wrap.
func (d Descriptor) WrappedDomain() explain.Domain {
	domain := d.Domain
	domain.Hosts, domain.Ports, domain.Ask = explain.Enforced, explain.Enforced, explain.Stricter
	return domain
}

// CheckLaunch refuses an option that the target would ignore.
func (d Descriptor) CheckLaunch(launch compile.Launch) error {
	for _, option := range []struct {
		name  string
		given bool
		taken func(Descriptor) bool
	}{
		{"image", launch.Image != "", func(d Descriptor) bool { return d.TakesImage }},
		{"name", launch.Name != "", func(d Descriptor) bool { return d.TakesName }},
		{"wrap", launch.Wrapped, func(d Descriptor) bool { return d.TakesWrap }},
		{"volume", len(launch.Volumes) > 0, func(d Descriptor) bool { return d.TakesVolumes }},
	} {
		if !option.given || option.taken(d) {
			continue
		}
		var takers []string
		for _, target := range all {
			if option.taken(target) {
				takers = append(takers, string(target.Name))
			}
		}
		return fmt.Errorf("the %s target does not take --%s, which is for %s", d.Name, option.name, english.WordSeries(takers, "and"))
	}
	return nil
}

// Format is one way to write a target's output.
type Format struct {
	Name compile.Format
	// Emit reports every gap, accepted or not.
	Emit emitter
	// CheckLaunch, if set, refuses an option that is missing or malformed, before any policy is read. Emit reports it too.
	CheckLaunch func(compile.Launch) error
	// Executable is true if the output is a program.
	Executable bool
	// FindsDirs is true if the portable output finds the project and the home when it starts.
	FindsDirs bool
	// Beside, if set, takes from the output a file that the enforcer can only read from its own place.
	Beside func(output []byte) compile.File
}

type emitter func(r *policy.Resolved, launch compile.Launch) ([]byte, diag.List)

// Names returns the name of every target.
func Names[Name ~string]() []Name {
	return lists.Map(all, func(target Descriptor) Name { return Name(target.Name) })
}

// Find returns a target and one of its formats. An empty format means the default.
func Find(name compile.Target, format compile.Format) (Descriptor, Format, error) {
	for _, target := range all {
		if target.Name != name {
			continue
		}
		var known []string
		for _, f := range target.Formats {
			if format == "" || f.Name == format {
				return target, f, nil
			}
			known = append(known, string(f.Name))
		}
		return Descriptor{}, Format{}, fmt.Errorf("the %s target has no format %q; it has %s", name, format, strings.Join(known, ", "))
	}
	return Descriptor{}, Format{}, fmt.Errorf("there is no target %q; the targets are %s", name, english.WordSeries(Names[string](), "and"))
}
