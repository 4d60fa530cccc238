package cordonc

import (
	"maps"
	"slices"

	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

// reloadSteps bounds the evaluation that one comparison spends on trying other values of variables.
const reloadSteps = 10_000_000

// envReads compares what two policies make of the caller's variables.
type envReads struct {
	before, after programs
	// names are those that the new policy reads, sorted.
	names []string
	// reloaded holds a policy as it loads with another value of a variable. It has no Loaded if it does not load.
	reloaded map[reload]programs
	steps    int
}

type reload struct {
	of   *Loaded
	name string
}

func newEnvReads(before, after programs) *envReads {
	return &envReads{before: before, after: after, names: slices.Sorted(maps.Keys(after.loader.EnvReads())), reloaded: map[reload]programs{}}
}

// changes returns the calls of env() that could hand the command a secret, or grant any path, on another machine.
func (e *envReads) changes(from *policy.Resolved, when policy.Condition) (changes []policy.Change) {
	if len(e.names) == 0 {
		return nil
	}
	passes := from.Environment.Passing()
	for _, name := range e.names {
		at := e.after.loader.EnvReads()[name]
		switch _, known := e.before.loader.EnvReads()[name]; {
		case name == "HOME" || passes(name):
		case !known:
			changes = append(changes, undecided("environment", at, "now ", "depends on the caller's variable "+name))
		case !e.reload(e.after, name) || !e.reload(e.before, name):
			changes = append(changes, undecided("environment", at, "", "may have a variable set from the caller's "+name+": the policy reads too many to try each"))
		case e.setsFrom(e.after, name, when) && !e.setsFrom(e.before, name, when):
			changes = append(changes, undecided("environment", at, "now ", "has a variable set from the caller's "+name))
		}
	}
	return changes
}

// reload loads a policy with another value of a variable, once. It reports whether the limit allows that.
func (e *envReads) reload(p programs, name string) bool {
	if _, done := e.reloaded[reload{p.Loaded, name}]; done {
		return true
	} else if e.steps > reloadSteps {
		return false
	}
	options := p.loader.Options
	options.Host.Env = map[string]string{}
	maps.Copy(options.Host.Env, p.Host.Env)
	// As a path, which is what most policies want of a variable.
	options.Host.Env[name] = "/other" + p.Host.Env[name]
	loader := lang.NewLoader(options)
	var other programs
	if loaded, err := load(p.source, loader); err == nil {
		other = loaded.byProgram()
	}
	e.reloaded[reload{p.Loaded, name}], e.steps = other, e.steps+loader.Steps()
	return true
}

// setsFrom reports whether env may depend on a variable for which the policy has been reloaded.
func (e *envReads) setsFrom(p programs, name string, when policy.Condition) bool {
	other := e.reloaded[reload{p.Loaded, name}]
	return other.Loaded == nil || !slices.EqualFunc(p.launch(when.Program).Policy.Select(when).Env, other.launch(when.Program).Policy.Select(when).Env,
		func(a, b policy.EnvVar) bool { return a.Name == b.Name && a.Value == b.Value })
}
