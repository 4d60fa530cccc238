package cordonc

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

// Two policies are compared for every launch by a case analysis. Each input, such as a variable, is
// unset, or one of the literals that it is compared with, or anything else. For each combination the
// policies are evaluated partially, and [openPair] judges what is then still open. That is
// sound with any inputs left out of the analysis, so its limits only cost precision.

const (
	// mostCombinations of cases are tried, and fewer if that would take more than caseSteps of evaluation.
	mostCombinations = 64
	caseSteps        = 8_000_000
	// otherHome is the home of a user whom no policy names.
	otherHome = "/home/other-user"
)

// partial is a policy as far as some assumptions decide it.
type partial struct {
	programs
	*lang.Residue
}

func (l *Loaded) assuming(assumptions lang.Assumptions) (partial, error) {
	loader, residue := l.loader.Assuming(assumptions)
	loaded, err := load(l.source, loader)
	if err != nil {
		return partial{}, err
	}
	loaded.Host = l.Host
	return partial{loaded.byProgram(), residue}, nil
}

// dependsOnLaunch is false if the policy means the same in every launch by this user.
func (p partial) dependsOnLaunch() bool {
	return len(p.Paths) > 0 || slices.ContainsFunc(p.Entries, func(e lang.OpenEntry) bool { return !e.Constant })
}

// combination has a case for some inputs.
type combination map[lang.Input]lang.Case

// caseAnalysis compares two policies in the launches other than this one.
type caseAnalysis struct {
	diff          differ
	before, after *Loaded
	conditions    []policy.Condition
	// againstCeiling leaves variables alone: setting one is a choice that build and run judge.
	againstCeiling bool
	cases          map[lang.Input][]lang.Case
	// spent is the cost of the comparisons so far.
	spent int
}

// caseChange is a change that other launches have.
type caseChange struct {
	policy.Change
	condition policy.Condition
	// in holds the combinations that have it, by index.
	in map[int]bool
	// byCause says that it is not worth showing if its lines have a change already.
	byCause bool
	when    string
}

// changes returns what differs in any launch. What cannot be worked out is one undecided change.
func (a *caseAnalysis) changes() []caseChange {
	changes, err := a.analyze()
	if err == nil {
		return changes
	}
	sameText := func(a, b *diag.File) bool { return string(a.Text) == string(b.Text) }
	if old, current := a.before.loader.Files(), a.after.loader.Files(); len(current) > 0 && slices.EqualFunc(old, current, sameText) &&
		(a.againstCeiling || paths.RealAbs(path.Dir(old[0].Name)) == paths.RealAbs(path.Dir(current[0].Name))) {
		return nil
	}
	var at diag.Range
	reason := err.Error()
	if problems, refused := errors.AsType[diag.List](err); refused {
		at, reason = problems[0].At, problems[0].Message
	}
	return []caseChange{{Change: undecided("policy", at, "", "may do more in another launch, where "+reason), condition: a.conditions[0]}}
}

func (a *caseAnalysis) load(c combination) (old, current partial, err error) {
	assumptions := lang.Assumptions{Cases: c, FixedVars: a.againstCeiling}
	if old, err = a.before.assuming(assumptions); err == nil {
		current, err = a.after.assuming(assumptions)
	}
	return old, current, err
}

func (a *caseAnalysis) analyze() ([]caseChange, error) {
	old, current, err := a.load(nil)
	if err != nil {
		return nil, err
	}
	homes := a.homes(old, current)
	if len(homes) == 1 && !old.dependsOnLaunch() && !current.dependsOnLaunch() {
		return nil, nil
	}
	// With no case analysis most edits are already known to be harmless.
	a.cases = lang.Cases(old.Residue, current.Residue)
	found, err := a.compareAll([]combination{nil}, homes, old, current)
	if len(a.cases) == 0 || err == nil && len(found) == 0 && sameOpenParts(old, current) && !a.after.loader.ComputesProfile() {
		return found, err
	}
	combinations := a.combinations(old, current)
	refined, refinedErr := a.compareAll(combinations, homes, old, current)
	if refinedErr != nil {
		return found, err
	}
	for i := range refined {
		refined[i].when = strings.Trim(a.describe(combinations, refined[i].in)+", "+refined[i].when, ", ")
	}
	return refined, nil
}

func sameOpenParts(old, current partial) bool {
	return maps.Equal(old.Paths, current.Paths) && maps.Equal(openTexts(old), openTexts(current))
}

func openTexts(p partial) map[string]bool {
	texts := map[string]bool{}
	for _, text := range p.Paths {
		texts[text] = true
	}
	for _, entry := range p.Entries {
		texts[entry.Name+" "+entry.Text] = true
	}
	return texts
}

// combinations returns the product of the cases of as many inputs as the limits allow, those of changed entries first.
func (a *caseAnalysis) combinations(old, current partial) []combination {
	var changed strings.Builder
	was, is := openTexts(old), openTexts(current)
	for _, texts := range []map[string]bool{was, is} {
		for text := range texts {
			if was[text] != is[text] {
				changed.WriteString(text)
			}
		}
	}
	most := min(mostCombinations, caseSteps/(1+old.loader.Steps()+current.loader.Steps()), caseSteps/1000/len(a.conditions))
	inputs, all := slices.Sorted(maps.Keys(a.cases)), []combination{{}}
	// This only sets the order, so a rough search will do, and a bounded one.
	sample := changed.String()[:min(changed.Len(), 1<<14)]
	for _, first := range []bool{true, false} {
		for _, input := range inputs {
			if len(all)*len(a.cases[input]) > most || strings.Contains(sample, inputName(input)) != first {
				continue
			}
			var product []combination
			for _, c := range all {
				for _, one := range a.cases[input] {
					product = append(product, maps.Clone(c))
					product[len(product)-1][input] = one
				}
			}
			all = product
		}
	}
	return all
}

// homes returns this user's home and, if a policy names "~", others: one that no entry names, and those that one does.
func (a *caseAnalysis) homes(old, current partial) []string {
	const mostNamed = 4
	own, named, inHome := a.after.Host.Home, map[string]bool{}, false
	for _, p := range []partial{old, current} {
		eachPath(p.Policy, func(entry policy.Path) {
			inHome = inHome || entry.InHome()
			if names := paths.Split(entry.Text); path.IsAbs(entry.Text) && len(names) > 0 && names[0] == "root" {
				named["/root"] = true
			} else if path.IsAbs(entry.Text) && len(names) > 1 && (names[0] == "home" || names[0] == "Users") && !strings.Contains(names[1], "*") {
				named[path.Join("/", names[0], names[1])] = true
			}
		})
	}
	// A ceiling may say "~/src" of a project that lies there, and so belongs to this user.
	files := a.after.source.Files
	if !inHome || a.againstCeiling && len(files) > 0 && paths.Within(paths.RealAbs(files[0]), paths.RealAbs(own)) {
		return []string{own}
	}
	delete(named, own)
	others := slices.Sorted(maps.Keys(named))
	return append([]string{own, otherHome}, others[:min(len(others), mostNamed)]...)
}

func eachPath(p policy.Policy, visit func(policy.Path)) {
	all := slices.Concat(p.DenyWrite, p.GitConfig, p.Ask.Within)
	for _, grant := range p.Grants {
		all = append(all, grant.Path, grant.From)
	}
	for _, denial := range p.Denials {
		all = append(append(all, denial.Paths...), denial.Except...)
	}
	for _, rule := range p.Ask.Paths {
		all = append(all, policy.Path{Text: rule.Match})
	}
	for _, entry := range all {
		visit(entry)
	}
	for _, branch := range p.Branches {
		eachPath(branch.Body, visit)
	}
}

// compareAll compares the policies in each combination. The empty one is loaded already.
func (a *caseAnalysis) compareAll(combinations []combination, homes []string, old, current partial) (all []caseChange, err error) {
	type key struct {
		changeKey
		policy.Condition
	}
	index := map[key]int{}
	for i, c := range combinations {
		if len(c) > 0 {
			if old, current, err = a.load(c); err != nil {
				return nil, err
			}
		}
		// A policy that does not load allows nothing.
		if current.Fails && len(c) > 0 {
			continue
		}
		for _, condition := range a.conditions {
			pair := a.newOpenPair(old, current, condition)
			changes, err := pair.changes(homes)
			if err != nil {
				return nil, err
			}
			for _, change := range changes {
				k := key{changeKey{direction: change.Direction, field: change.Field, message: change.Message}, condition}
				if _, known := index[k]; !known {
					change.condition, change.in = condition, map[int]bool{}
					index[k], all = len(all), append(all, change)
				}
				all[index[k]].in[i] = true
			}
		}
	}
	return all, nil
}

// describe says in which of the combinations a change is: all of them if they are a product of cases, and otherwise the first.
func (a *caseAnalysis) describe(combinations []combination, in map[int]bool) string {
	var parts, first []string
	size := 1
	example := combinations[slices.Min(slices.Collect(maps.Keys(in)))]
	for _, input := range slices.Sorted(maps.Keys(example)) {
		var with, without []lang.Case
		for _, c := range a.cases[input] {
			if slices.ContainsFunc(slices.Collect(maps.Keys(in)), func(i int) bool { return spellCase(combinations[i][input]) == spellCase(c) }) {
				with = append(with, c)
			} else {
				without = append(without, c)
			}
		}
		if size *= len(with); len(without) > 0 {
			parts = append(parts, inputName(input)+" is "+spellCases(with))
		}
		if len(a.cases[input]) > 1 {
			first = append(first, inputName(input)+" is "+spellCase(example[input]))
		}
	}
	if size != len(in) {
		parts = first
	}
	return strings.Join(parts, " and ")
}

func inputName(input lang.Input) string { return strings.TrimPrefix(string(input), "$") }

func spellCases(cases []lang.Case) string {
	words := make([]string, len(cases))
	for i, c := range cases {
		words[i] = spellCase(c)
	}
	return strings.Join(words, " or ")
}

func spellCase(c lang.Case) string {
	switch {
	case !c.Set:
		return "unset"
	case !c.Other:
		return strconv.Quote(c.Value)
	case len(c.Except) == 0:
		return "set"
	case len(c.Except) == 1:
		return fmt.Sprintf("set but not %q", c.Except[0])
	}
	return "set to another value"
}

// addOtherLaunches adds the changes that this launch does not show, and says of those that it does when they apply.
func (s *changeSet) addOtherLaunches(changes []caseChange) {
	type cause struct {
		direction policy.Direction
		field     policy.Field
		at        diag.Range
	}
	causeOf := func(c policy.Change) cause {
		// All of a preset is one cause.
		for _, at := range []diag.Range{c.After, c.Before} {
			if inPreset(at) {
				for inPreset(at) {
					at = at.File.UsedAt
				}
				return cause{direction: c.Direction, at: at}
			}
		}
		return cause{c.Direction, c.Field, cmp.Or(c.Before, c.After)}
	}
	shown, here := map[cause]bool{}, map[string]int{}
	for i, change := range s.changes {
		shown[causeOf(change.Change)], here[change.Message] = true, i
	}
	added := map[string]bool{}
	for _, change := range changes {
		// A narrowing in every launch shows in this one too, if perhaps in other words.
		if change.Direction == policy.Narrower && change.when == "" && shown[causeOf(change.Change)] && !added[change.Message] {
			continue
		}
		if i, known := here[change.Message]; known && !change.byCause {
			s.changes[i].Launch = cmp.Or(s.changes[i].Launch, change.when)
		} else if !known && (added[change.Message] || !change.byCause || !shown[causeOf(change.Change)]) {
			count := len(s.changes)
			if s.add(change.Change, change.condition); len(s.changes) > count {
				s.changes[count].Launch = change.when
			}
			shown[causeOf(change.Change)], added[change.Message] = true, true
		}
	}
}

func inPreset(at diag.Range) bool { return at.File != nil && at.File.UsedAt.File != nil }
