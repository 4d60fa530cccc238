// Package lint judges well-formed policies with Rego rules.
//
// Go works out general facts about a resolved policy, and every judgement is a
// rule: those in the rules directory, and a team's own, which have the same form.
// A rule is parsed and compiled only once some input has what its metadata says
// it needs, so a plain policy pays for few of them.
//
// Safety never depends on a rule. Any of them can be switched off, and the
// compiler still does the safe thing.
package lint

import (
	"context"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/git/remote"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

// levelOff is the level of a rule that does not run.
const levelOff diag.Level = 0

// Options are the choices of [New]. The zero value gives the built-in rules at their own levels.
type Options struct {
	// RuleDirs are searched downward for a team's own rules.
	RuleDirs []string
	// SharedRules are more of them, which have been read from other repositories.
	SharedRules []*diag.File
	// Levels replace those of the rules that they name.
	Levels []Setting
	// Required names rules that no ignore comment can silence.
	Required []diag.Name
	// Ceiling names a policy file that no other may exceed. Comparing is left to whoever can load it.
	Ceiling diag.Name
	// Outer holds the options of enclosing projects, the nearest first. Their ceilings
	// and required rules bind as well, and nothing else of them applies.
	Outer []Options
	// Others bind as Outer does, but enclose neither this project nor each other.
	// Where one requires a rule, a lower level from elsewhere has no effect.
	Others []Options

	// ForeignDirs are the real names of the RuleDirs that settings name outside their own project.
	ForeignDirs []string
}

// ceilings returns every ceiling that binds.
func (o Options) ceilings() (all []diag.Name) {
	if o.Ceiling.Text != "" {
		all = append(all, o.Ceiling)
	}
	for _, outer := range slices.Concat(o.Outer, o.Others) {
		all = append(all, outer.ceilings()...)
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(all, func(name diag.Name) bool {
		file := CeilingID(name)
		repeated := seen[file]
		seen[file] = true
		return repeated
	})
}

// CeilingFile returns the file of this machine at whose directory a ceiling's relative paths start:
// the ceiling itself, even if it is a link, or for one in another repository the settings that name it.
func CeilingFile(name diag.Name) string {
	if remote.IsAddress(name.Text) {
		return name.At.Filename()
	}
	return name.Text
}

// CeilingID tells ceilings apart. One address in two directories is two, since each has its own lock file.
func CeilingID(name diag.Name) string {
	file := CeilingFile(name)
	id := filepath.Join(paths.RealAbs(filepath.Dir(file)), filepath.Base(file))
	if remote.IsAddress(name.Text) {
		id += "\x00" + name.Text
	}
	return id
}

// Setting gives every finding of a rule one level, which may be 0 for off.
type Setting struct {
	Rule  diag.Name
	Level diag.Level
}

// Subject is a policy to be judged.
type Subject struct {
	Resolved *policy.Resolved
	// Others, if set, yields the same policy as it resolves for other platforms and programs, or nil where it does not.
	Others iter.Seq[*policy.Resolved]
	// Partial says that the policy has platform or program blocks that none of the
	// above chose. An entry that does nothing here might then do something there.
	Partial bool
	// Files are those that the user named, as opposed to their modules.
	Files []*diag.File
	// Unused holds what the files declare and never use.
	Unused []Declaration
	// CopiedEnv names the caller's variables whose values may become part of the policy, each where it is read.
	CopiedEnv []diag.Name
	// Modules, if set, returns the modules that a launch uses.
	Modules func(launch policy.Condition) []lang.Module
}

// EnvInOutput is the rule that reports [Subject.CopiedEnv].
const EnvInOutput = "env-in-output"

// Declaration is something that a policy names for use elsewhere.
type Declaration struct {
	Kind DeclarationKind
	diag.Name
	// Instead, if set, is what the author probably meant to write.
	Instead string
}

// DeclarationKind says what a [Declaration] declares.
type DeclarationKind string

// The kinds of declaration.
const (
	Variable    DeclarationKind = "variable"
	Local       DeclarationKind = "local"
	AcceptedGap DeclarationKind = "gap"
)

// Linter holds a set of rules. It is safe for concurrent use.
type Linter struct {
	// Ceilings are those of the options and of every enclosing project.
	Ceilings []diag.Name

	rules    map[string]*Rule
	names    []string
	levels   map[string]diag.Level
	required map[string]diag.Range
	active   []activeRule
	watcher  watcher
}

// New returns a linter. It fails if a rule is broken or the options name one that does not exist.
func New(options Options) (*Linter, error) {
	own, err := options.loadRules()
	if err != nil {
		return nil, err
	}
	l := &Linter{Ceilings: options.ceilings(), rules: map[string]*Rule{}, levels: map[string]diag.Level{}, required: map[string]diag.Range{}}
	var problems diag.List
	for _, rule := range slices.Concat(builtinRules(), own) {
		if l.rules[rule.Name] != nil {
			problems.Add(diag.Errorf(rule.at, "there is already a rule named %q", rule.Name).
				WithHint("give this one another package or title"))
		}
		l.rules[rule.Name] = rule
	}
	floors, err := l.inherit(options.Outer)
	if err != nil {
		return nil, err
	}
	l.names = slices.Sorted(maps.Keys(l.rules))

	check := func(name diag.Name) {
		if l.rules[name.Text] == nil {
			problems.Add(diag.Errorf(name.At, "there is no rule named %q", name.Text).Suggesting(name.Text, l.names))
		}
	}
	for _, name := range options.Required {
		check(name)
		l.required[name.Text] = name.At
	}
	for _, setting := range options.Levels {
		check(setting.Rule)
		l.levels[setting.Rule.Text] = setting.Level
		if floor := floors[setting.Rule.Text]; setting.Level < floor.Level {
			problems.Add(diag.Errorf(setting.Rule.At, "%s is required further up, so its level cannot be below %s", setting.Rule.Text, floor.Level).
				WithRelated(floor.Rule.At, "required here"))
		} else if setting.Level == levelOff && l.Requires(setting.Rule.Text) {
			problems.Add(diag.Errorf(setting.Rule.At, "%s is required, so it cannot be off", setting.Rule.Text))
		}
	}
	if len(problems) > 0 {
		return nil, &SetupError{problems.Sorted()}
	}
	for _, other := range options.Others {
		if err := l.adopt(other); err != nil {
			return nil, err
		}
	}
	l.names = slices.Sorted(maps.Keys(l.rules))
	l.watcher.rules, l.watcher.latest = l.Rules(), map[host.OS]*hostWatch{}
	for _, rule := range l.watcher.rules {
		if l.Level(rule) != levelOff {
			l.active = append(l.active, activeRule{rule, rule.trigger()})
		}
	}
	return l, nil
}

// inherit takes over the rules that enclosing projects require, and returns the level of each.
// They are compiled apart from this project's, which could otherwise add to their packages.
func (l *Linter) inherit(outers []Options) (floors map[string]Setting, err error) {
	if !slices.ContainsFunc(outers, func(o Options) bool { return len(o.Required) > 0 }) {
		return nil, nil
	}
	nearest := outers[0]
	nearest.Outer = slices.Concat(nearest.Outer, outers[1:])
	outer, err := New(nearest)
	if err != nil {
		return nil, err
	}
	floors = map[string]Setting{}
	for name, at := range outer.required {
		l.rules[name], l.required[name] = outer.rules[name], at
		if level, set := outer.levels[name]; set {
			l.levels[name] = level
		}
		floors[name] = Setting{diag.Name{Text: name, At: at}, outer.Level(outer.rules[name])}
	}
	return floors, nil
}

// Requires reports whether a rule is one that cannot be silenced.
func (l *Linter) Requires(rule string) bool {
	_, required := l.required[rule]
	return required
}

// SetupError is a fault in a rule or in the configuration, as opposed to one in a policy.
type SetupError struct {
	Problems diag.List
}

func (e *SetupError) Error() string { return e.Problems.Error() }

// Rules returns the rules, sorted by name.
func (l *Linter) Rules() []*Rule {
	return lists.Map(l.names, func(name string) *Rule { return l.rules[name] })
}

// Level returns the level that the options give a rule, or else the highest that it reports at.
func (l *Linter) Level(rule *Rule) diag.Level {
	if level, set := l.levels[rule.Name]; set {
		return level
	}
	return rule.level()
}

// Survey looks for the rules' paths on a host, which [Linter.Check] would otherwise do first.
// It can run while a policy is being loaded.
func (l *Linter) Survey(h host.Host) { l.watcher.on(h) }

// Check returns the findings on a policy, sorted. An error means that a rule is broken.
func (l *Linter) Check(ctx context.Context, subject Subject) (diag.List, error) {
	var all tally
	used := &timeUsed{bySet: map[[2]string]time.Duration{}}
	for resolved := range subject.launches {
		if resolved == nil {
			subject.Partial = true
			continue
		}
		facts, places := l.gather(resolved, subject)
		findings, err := l.evaluate(ctx, facts, places, subject, used, func(rule *Rule) bool {
			return !rule.judgesComments() && (!rule.Idle || !subject.Partial)
		})
		if err != nil {
			return nil, err
		}
		all.add(findings, places.ranges)
	}
	findings, comments := l.silence(slices.DeleteFunc(all.findings, func(d diag.Diagnostic) bool {
		return l.rules[d.Code].Idle && (subject.Partial || !all.unanimous(d))
	}), subject)
	if len(comments) > 0 {
		places := newPlaces(len(comments))
		more, err := l.evaluate(ctx, l.commentFacts(comments, places), places, subject, used, (*Rule).judgesComments)
		if err != nil {
			return nil, err
		}
		findings.Add(more...)
	}
	return findings.Sorted(), nil
}

func (s Subject) launches(yield func(*policy.Resolved) bool) {
	if yield(s.Resolved) && s.Others != nil {
		s.Others(yield)
	}
}
