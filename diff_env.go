package cordonc

import (
	"maps"
	"slices"

	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

// newEnvReads returns the calls of env() that could hand the command a secret, or grant any path, on another machine.
func newEnvReads(before, after *Loaded, from *policy.Resolved, when policy.Condition) (changes []policy.Change) {
	reads := after.loader.EnvReads()
	for _, name := range slices.Sorted(maps.Keys(reads)) {
		switch _, known := before.loader.EnvReads()[name]; {
		case name == "HOME" || from.Environment.Passes(name):
		case !known:
			changes = append(changes, undecided("environment", reads[name], "now depends on the caller's variable "+name))
		case after.setsFrom(name, when) && !before.setsFrom(name, when):
			changes = append(changes, undecided("environment", reads[name], "now has a variable set from the caller's "+name))
		}
	}
	return changes
}

// setsFrom reports whether env may depend on a variable of the caller's, by loading the policy with another value of it.
func (l *Loaded) setsFrom(name string, when policy.Condition) bool {
	options := l.loader.Options
	options.Host.Env = map[string]string{}
	maps.Copy(options.Host.Env, l.Host.Env)
	// As a path, which is what most policies want of a variable.
	options.Host.Env[name] = "/other" + l.Host.Env[name]
	other, err := load(l.source, lang.NewLoader(options))
	return err != nil || !slices.EqualFunc(l.Policy.Select(when).Env, other.Policy.Select(when).Env,
		func(a, b policy.EnvVar) bool { return a.Name == b.Name && a.Value == b.Value })
}
