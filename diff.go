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
	// Launch says in which launches it applies, if not in all: "CI is unset".
	Launch string
}

// String returns the message, with how much it stands for and where it applies.
func (c Change) String() string { return c.qualified(c.Message) }

func (c Change) qualified(text string) string {
	if c.More > 0 {
		text += fmt.Sprintf(", and %d more like it", c.More)
	}
	text += where(c.Platform, c.Programs...)
	if c.Launch != "" {
		text += " when " + c.Launch
	}
	if c.FromBaseline && c.Direction == policy.Wider {
		text += "; the baseline adds this"
	}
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
// each program that either has a block for, in every launch: whatever the environment, the current directory
// and the variables that are not given. It follows this machine's links, and no path has to exist.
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
	return compare(loaded[0], loaded[1])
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

// differ is [policy.Diff] or [policy.Widenings].
type differ func(before, after *policy.Resolved) []policy.Change

// compare finds every change, in every launch.
func compare(before, after *Loaded) (Changes, error) {
	return compareBy(policy.Diff, before, after, nil)
}

// compareBy covers the given launches, as they are here and now, or every launch if there are none.
func compareBy(diff differ, before, after *Loaded, launches []policy.Condition) (Changes, error) {
	everyLaunch := launches == nil
	if everyLaunch {
		if err := cmp.Or(after.checkPrograms(before), before.checkPrograms(after)); err != nil {
			return nil, err
		}
		launches = conditions(before, after)
	}
	set := changeSet{index: map[changeKey]int{}, several: launches[0].Platform != launches[len(launches)-1].Platform}
	old, current := before.byProgram(), after.byProgram()
	var budgets [2]launchBudget
	for _, when := range launches {
		from, err := old.forComparing(when, &budgets[0])
		if err != nil {
			return nil, err
		}
		to, err := current.forComparing(when, &budgets[1])
		if err != nil {
			return nil, err
		}
		for _, change := range diff(from, to) {
			set.add(change, when)
		}
	}
	analysis := caseAnalysis{diff: diff, before: before, after: after, conditions: launches, againstCeiling: before.loader.Indirect}
	if everyLaunch {
		set.addOtherLaunches(analysis.changes())
	} else if slices.ContainsFunc(after.loader.EnvCopies(), func(c lang.EnvCopy) bool { return c.Contains && !c.Read.InPreset() }) {
		// A resolved policy no longer shows that a value in env is the caller's.
		set.addOtherLaunches(slices.DeleteFunc(analysis.changes(), func(c caseChange) bool {
			return !c.Undecided || c.Field != "environment" || c.After.File == nil
		}))
	}
	for i, change := range set.changes {
		set.changes[i] = change.masked(before.loader.Mask()).masked(after.loader.Mask())
	}
	slices.SortStableFunc(set.changes, func(a, b Change) int { return a.Compare(b.Change) })
	return set.changes.folded(), nil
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
	s.changes[i].AlsoIn(when)
}

// AlsoIn records one more launch that has the change. A new change starts with an empty list of Programs, since nil means all.
func (c *Change) AlsoIn(launch policy.Condition) {
	if c.Platform != launch.Platform {
		c.Platform = ""
	}
	if launch.Program == "" {
		c.Programs = nil
	} else if c.Programs != nil && !slices.Contains(c.Programs, launch.Program) {
		c.Programs = append(c.Programs, launch.Program)
	}
}

// masked returns the change without the secrets of a policy.
func (c Change) masked(mask *redact.Mask) Change {
	c.Message, c.Capability, c.Witness.Subject.Text = mask.Apply(c.Message), mask.Apply(c.Capability), mask.Apply(c.Witness.Subject.Text)
	c.Launch = mask.Apply(c.Launch)
	return c
}
