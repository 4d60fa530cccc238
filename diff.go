package cordonc

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/progress"
	"github.com/cordonc/cordonc/internal/base/redact"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

// Change is a difference in meaning, and where it applies.
type Change struct {
	policy.Change
	// Platform is set if the change applies on only one, and Programs if it applies only for some.
	Platform host.OS
	Programs []string
}

// String returns the message, with how much it stands for and where it applies.
func (c Change) String() string { return c.qualified(c.Message) }

func (c Change) qualified(text string) string {
	if c.More > 0 {
		text += fmt.Sprintf(", and %d more like it", c.More)
	}
	text += where(c.Platform, c.Programs...)
	if c.Undecided {
		text += "; this cannot be decided, so it counts as wider"
	}
	return text
}

// where returns a remark that names a platform and programs, or nothing if there are none.
func where(platform host.OS, programs ...string) string {
	var parts []string
	if platform != "" {
		parts = append(parts, "on "+string(platform))
	}
	if names := strings.Join(programs, ", "); names != "" {
		parts = append(parts, "when running "+names)
	}
	if parts == nil {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}

// Changes lists widenings first.
type Changes []Change

// Wider reports whether the new policy may allow something that the old one does not.
func (c Changes) Wider() bool {
	return slices.ContainsFunc(c, func(change Change) bool { return change.Direction == policy.Wider })
}

// Diff compares what two policies mean, as [policy.Diff] does, on each platform and for
// each program that either has a block for. It follows this machine's links, and no path has to exist.
func Diff(before, after Source) (Changes, error) {
	defer progress.Start("comparing", 1).Done()
	b, err := newBatch(before.Vars, after.Vars)
	if err != nil {
		return nil, err
	}
	var loaded [2]*Loaded
	for i, source := range []Source{before, after} {
		if loaded[i], err = b.load(source, false); err != nil {
			return nil, err
		}
	}
	if err := b.finish(); err != nil {
		return nil, err
	}
	return compare(loaded[0], loaded[1], nil)
}

// conditions returns a launch for each way in which the policies' branches can be chosen.
func conditions(before, after *Loaded) (all []policy.Condition) {
	systems, programs := []host.OS{after.Host.OS}, map[string]bool{"": true}
	if before.hasScriptRoot() || after.hasScriptRoot() {
		programs[evalProgram] = true
	}
	// The policies' own bodies are branches without a condition.
	for _, branch := range slices.Concat(before.Policy.Branches, after.Policy.Branches, []policy.Branch{{Body: before.Policy}, {Body: after.Policy}}) {
		programs[branch.When.Program] = true
		if (branch.When.Platform != "" || slices.ContainsFunc(branch.Body.AcceptGaps, gapname.MakesTmpfsReal)) && len(systems) == 1 {
			systems = append(systems, otherSystem(systems[0]))
		}
	}
	// Only Linux has system calls to compare.
	if len(systems) == 1 && systems[0] != host.Linux {
		systems = append(systems, host.Linux)
	}
	for _, system := range systems {
		for _, program := range slices.Sorted(maps.Keys(programs)) {
			all = append(all, policy.Condition{Platform: system, Program: program})
		}
	}
	return all
}

func otherSystem(system host.OS) host.OS {
	if system == host.Linux {
		return host.Darwin
	}
	return host.Linux
}

// forComparing resolves the policy for a launch without looking at which files there are.
func (p programs) forComparing(when policy.Condition, budget *launchBudget) (*policy.Resolved, error) {
	here := p.launch(when.Program)
	if when.Platform != p.Host.OS {
		here = here.onReferenceHost(when.Platform)
	}
	resolved, problems := here.resolveStatic()
	return resolved, append(problems, budget.spend(resolved, here.Policy.Branches)...).Err()
}

// compare covers the given launches, or all if there are none.
func compare(before, after *Loaded, launches []policy.Condition) (Changes, error) {
	if launches == nil {
		if err := cmp.Or(after.checkPrograms(before), before.checkPrograms(after)); err != nil {
			return nil, err
		}
		launches = conditions(before, after)
	}
	set := changeSet{index: map[changeKey]int{}, several: launches[0].Platform != launches[len(launches)-1].Platform}
	old, current := before.byProgram(), after.byProgram()
	var budgets [2]launchBudget
	reads := newEnvReads(old, current)
	for _, when := range launches {
		from, err := old.forComparing(when, &budgets[0])
		if err != nil {
			return nil, err
		}
		to, err := current.forComparing(when, &budgets[1])
		if err != nil {
			return nil, err
		}
		for _, change := range slices.Concat(policy.Diff(from, to), reads.changes(from, when)) {
			set.add(change, when)
		}
	}
	for i, change := range set.changes {
		set.changes[i] = change.masked(before.loader.Mask()).masked(after.loader.Mask())
	}
	slices.SortStableFunc(set.changes, func(a, b Change) int { return a.Direction.Compare(b.Direction) })
	return set.changes, nil
}

// undecided returns a change that counts as wider. Its message is the capability after a prefix for the tense.
func undecided(field policy.Field, at diag.Range, tense, capability string) policy.Change {
	return policy.Change{Direction: policy.Wider, Field: field, Message: tense + capability, Capability: capability, After: at, Undecided: true}
}

// changeSet keeps a change once, however many launches have it.
type changeSet struct {
	changes Changes
	index   map[changeKey]int
	// several is true if more than one platform is compared.
	several bool
}

type changeKey struct {
	direction     policy.Direction
	field         policy.Field
	message       string
	before, after diag.Range
}

// add takes the launches of each platform together, the one without a program first.
func (s *changeSet) add(change policy.Change, when policy.Condition) {
	key := changeKey{change.Direction, change.Field, change.Message, change.Before, change.After}
	// The same lines give other paths on another system, such as /private/tmp for /tmp.
	byLines := key
	byLines.message = ""
	i, known := s.index[key]
	if first, found := s.index[byLines]; !known && found && change.Field == policy.FilesField && s.changes[first].Platform != when.Platform &&
		s.changes[first].Platform != "" && s.changes[first].Witness.Action == change.Witness.Action {
		i, known, s.index[key] = first, true, first
	}
	if !known {
		i = len(s.changes)
		s.index[key], s.index[byLines] = i, i
		s.changes = append(s.changes, Change{Change: change, Programs: []string{}})
		if s.several {
			s.changes[i].Platform = when.Platform
		}
	}
	found := &s.changes[i]
	if found.Platform != when.Platform {
		found.Platform = ""
	}
	if when.Program == "" {
		found.Programs = nil
	} else if found.Programs != nil && !slices.Contains(found.Programs, when.Program) {
		found.Programs = append(found.Programs, when.Program)
	}
}

// masked returns the change without the secrets of a policy.
func (c Change) masked(mask *redact.Mask) Change {
	c.Message, c.Capability, c.Witness.Subject.Text = mask.Apply(c.Message), mask.Apply(c.Capability), mask.Apply(c.Witness.Subject.Text)
	return c
}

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
