package policy

import (
	"maps"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
)

// Environment says which variables a command gets: those passed, then those set, less those unset.
type Environment struct {
	// Pass holds patterns for the caller's variables. The ones that every policy passes have no place.
	Pass []diag.Name
	// Set is sorted by name, and holds nothing that Unset matches.
	Set []EnvVar
	// Unset has the variables of credentials too. A runner adds their placeholders afterwards.
	Unset []diag.Name
}

var alwaysPassed = []string{"PATH", "TERM", "LANG", "LC_ALL", "LANGUAGE", "TZ"}

// passedByBaseline hold the user's name, the rest of the locale, the terminal's colours, and where Nix and Guix keep locales and time zones.
var passedByBaseline = []string{
	"USER", "LOGNAME", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_MONETARY", "LC_NUMERIC", "LC_TIME", "COLORTERM", "NO_COLOR",
	"TZDIR", "LOCALE_ARCHIVE", "GUIX_LOCPATH",
}

func (r *resolver) resolveEnvironment() Environment {
	env := Environment{Unset: slices.Concat(r.Policy.UnsetEnv, r.Policy.CredentialVariables()), Set: slices.Clone(r.Policy.Env)}
	passed := slices.Concat(alwaysPassed, lists.Either(r.Baseline, passedByBaseline, nil))
	env.Pass = distinctNames(append(appendNames(nil, diag.Range{}, passed), r.Policy.PassEnv...))
	if r.Baseline && r.Host.Home != "" && !env.sets("HOME") {
		env.Set = append(env.Set, EnvVar{Name: "HOME", Value: r.Host.Home})
		slices.SortFunc(env.Set, func(a, b EnvVar) int { return strings.Compare(a.Name, b.Name) })
	}
	unset := newNameSet(env.Unset)
	env.Pass = slices.DeleteFunc(env.Pass, func(n diag.Name) bool {
		return !strings.Contains(n.Text, "*") && (env.sets(n.Text) || unset.has(n.Text))
	})
	env.Set = slices.DeleteFunc(env.Set, func(v EnvVar) bool { return unset.has(v.Name) })
	return env
}

func (e Environment) sets(name string) bool {
	_, found := slices.BinarySearchFunc(e.Set, name, func(v EnvVar, name string) int { return strings.Compare(v.Name, name) })
	return found
}

// Values returns the environment, as sorted NAME=value pairs, of a command whose caller has the given one.
func (e Environment) Values(caller map[string]string) []string {
	values := map[string]string{}
	passes := e.Passing()
	for name, value := range caller {
		if passes(name) {
			values[name] = value
		}
	}
	for _, variable := range e.Set {
		values[variable.Name] = variable.Value
	}
	pairs := make([]string, 0, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, name+"="+values[name])
	}
	return pairs
}

// nameSet matches names against many patterns at once.
type nameSet struct{ patterns *node }

func newNameSet(patterns []diag.Name) nameSet {
	set := nameSet{&node{}}
	for _, pattern := range patterns {
		if pattern.Text == anyDepth {
			pattern.Text = "*"
		}
		set.patterns.patternChild(pattern.Text)
	}
	return set
}

func (s nameSet) has(name string) bool { return len(s.patterns.follow(name, nil)) > 0 }

// Passing returns a function that reports whether the command gets the caller's value of a variable.
func (e Environment) Passing() func(name string) bool {
	pass, unset := newNameSet(e.Pass), newNameSet(e.Unset)
	return func(name string) bool { return pass.has(name) && !unset.has(name) && !e.sets(name) }
}
