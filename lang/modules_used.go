package lang

import (
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/policy"
)

// ModuleKind says where a [Module] comes from.
type ModuleKind string

// The kinds of module.
const (
	PresetModule ModuleKind = "preset"
	FileModule   ModuleKind = "file"
	GitModule    ModuleKind = "git"
)

// Module is what a use block or a --use flag brings in.
type Module struct {
	Kind ModuleKind
	// Name is that of the preset, the file's path or its address, at the first use.
	Name diag.Name
	// These are set for a [GitModule]. An empty Ref means the default branch.
	Repository, Path, Ref, Commit string
}

// moduleUse is a [use] with both of its ends. by is nil for the command line.
type moduleUse struct {
	use
	by, used *source
}

func (ld *load) noteUse(used *source, c call) {
	if ld.assumed != nil || ld.presetOrigin == policy.FromBaseline {
		return
	}
	u := moduleUse{use: use{c.at, c.within}, used: used}
	if len(ld.chain) > 0 {
		u.by = ld.chain[len(ld.chain)-1]
	}
	ld.moduleUses = append(ld.moduleUses, u)
}

// Modules returns a function that lists the modules of a launch, among those loaded so far.
// One that only another platform or program uses is left out.
func (l *Loader) Modules() func(launch policy.Condition) []Module {
	usesIn := map[*source][]moduleUse{}
	for _, u := range l.moduleUses {
		usesIn[u.by] = append(usesIn[u.by], u)
	}
	return func(launch policy.Condition) (modules []Module) {
		entered, listed := map[*source]bool{}, map[*source]bool{}
		var enter func(by *source)
		enter = func(by *source) {
			entered[by] = true
			for _, u := range usesIn[by] {
				if slices.ContainsFunc(u.within, func(c policy.Condition) bool { return !c.Covers(launch) }) {
					continue
				}
				if !listed[u.used] && (by != nil || u.used.preset) {
					listed[u.used], modules = true, append(modules, u.module())
				}
				if !entered[u.used] {
					enter(u.used)
				}
			}
		}
		enter(nil)
		return modules
	}
}

func (u moduleUse) module() Module {
	m := Module{Kind: FileModule, Name: diag.Name{Text: u.used.Name, At: u.at}}
	if shared := u.used.shared; shared != nil {
		m.Kind, m.Repository, m.Path, m.Ref, m.Commit = GitModule, shared.Repository, shared.Path, shared.Ref, shared.commit
	} else if u.used.preset {
		m.Kind, m.Name.Text = PresetModule, strings.TrimPrefix(u.used.Name, "preset:")
	}
	return m
}
