package config

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/git/remote"
	"github.com/cordonc/cordonc/lint"
	"github.com/cordonc/cordonc/policy"
)

// Field is the part of a project that a change of settings is about.
const Field policy.Field = "settings"

type differences []policy.Change

func (d *differences) add(direction policy.Direction, before, after diag.Range, format string, args ...any) *policy.Change {
	*d = append(*d, policy.Change{Direction: direction, Field: Field, Message: fmt.Sprintf(format, args...), Before: before, After: after})
	return &(*d)[len(*d)-1]
}

// Diff compares what two snapshots ask of a policy, apart from their ceilings. Asking less is wider.
// If some settings are not valid, it compares nothing else, and valid is false.
func Diff(before, after Snapshot) (changes []policy.Change, valid bool) {
	var d differences
	if i := slices.IndexFunc(slices.Concat(after, before), func(f *settingsFile) bool { return f.invalid }); i >= 0 {
		if !slices.EqualFunc(before, after, func(a, b *settingsFile) bool { return a.text == b.text && a.invalid == b.invalid }) {
			at := slices.Concat(after, before)[i].whole
			d.add(policy.Wider, diag.Range{}, at, "the old or the new settings are not valid").Undecided = true
		}
		return d, false
	}
	// Under a new nearer file, that file is the cause of what no longer applies.
	var cause diag.Range
	if nearest := after.Nearest(); !slices.ContainsFunc(before, func(f *settingsFile) bool { return f.whole.Filename() == nearest.Filename() }) {
		cause = nearest
	}
	d.levels(before.levels(), after.levels(), cause)
	old, now := before.required(), after.required()
	for _, rule := range slices.Sorted(maps.Keys(old)) {
		if _, kept := now[rule]; !kept {
			d.add(policy.Wider, old[rule], diag.Range{}, "the rule %s is no longer required", rule)
		}
	}
	for _, rule := range slices.Sorted(maps.Keys(now)) {
		if _, known := old[rule]; !known {
			d.add(policy.Narrower, diag.Range{}, now[rule], "the rule %s is now required", rule)
		}
	}
	from, to := before.nearest(), after.nearest()
	d.rules(from.rules, to.rules, cause)
	d.rules(before.requiredRules(), after.requiredRules(), cause)
	for _, target := range from.GoldenTargets {
		if !slices.Contains(to.GoldenTargets, target) {
			d.add(policy.Wider, from.targetsAt, cmp.Or(to.targetsAt, cause), "goldens no longer cover the target %s", target)
		}
	}
	return d, true
}

// levels returns the nearest file's, and from further up those of required rules.
func (s Snapshot) levels() map[string]lint.Setting {
	levels := map[string]lint.Setting{}
	for i, file := range slices.Backward(s) {
		required := s[i+1:].required()
		maps.DeleteFunc(levels, func(rule string, _ lint.Setting) bool { return required[rule].File == nil })
		for _, setting := range file.Levels {
			levels[setting.Rule.Text] = setting
		}
	}
	return levels
}

func (d *differences) levels(before, after map[string]lint.Setting, cause diag.Range) {
	named := maps.Clone(before)
	maps.Copy(named, after)
	for _, rule := range slices.Sorted(maps.Keys(named)) {
		// Left alone, a rule may report at several levels.
		lowest, highest := lint.OwnLevels(rule)
		describe := func(settings map[string]lint.Setting, unset diag.Level) (diag.Level, string) {
			if setting, set := settings[rule]; set {
				return setting.Level, cmp.Or(setting.Level.String(), "off")
			} else if lowest == highest {
				return unset, unset.String()
			}
			return unset, "its own"
		}
		from, was := describe(before, highest)
		to, is := describe(after, lowest)
		if to < from {
			d.add(policy.Wider, before[rule].Rule.At, cmp.Or(after[rule].Rule.At, cause), "the level of %s goes from %s to %s", rule, was, is)
		} else if was != is {
			d.add(policy.Narrower, before[rule].Rule.At, after[rule].Rule.At, "the level of %s goes from %s to %s", rule, was, is)
		}
	}
}

// rules compares a team's rules by their content, wherever it lies.
func (d *differences) rules(before, after []*diag.File, cause diag.Range) {
	content := map[*diag.File]string{}
	has := func(files []*diag.File, file *diag.File) bool {
		return slices.ContainsFunc(files, func(other *diag.File) bool { return bytes.Equal(other.Text, file.Text) }) ||
			slices.ContainsFunc(files, func(other *diag.File) bool {
				for _, f := range []*diag.File{file, other} {
					if _, known := content[f]; !known {
						content[f] = withoutLayout(f)
					}
				}
				return content[file] == content[other]
			})
	}
	// A place without the text, as a rule may be a link to any file. A shared one has that of its setting.
	whole := func(file *diag.File) diag.Range {
		if file.UsedAt.File != nil {
			return file.UsedAt
		}
		return diag.Range{File: &diag.File{Name: file.Name}}
	}
	changed := map[string]bool{}
	for _, old := range before {
		if has(after, old) {
			continue
		}
		name := remote.WithoutRef(old.Name)
		if i := slices.IndexFunc(after, func(file *diag.File) bool { return remote.WithoutRef(file.Name) == name }); i >= 0 {
			changed[name] = true
			d.add(policy.Wider, diag.Range{}, whole(after[i]), "the rules in %s have changed", name).Undecided = true
		} else {
			d.add(policy.Wider, whole(old), cause, "the rules in %s no longer apply", old.Name)
		}
	}
	for _, file := range after {
		switch {
		case has(before, file) || changed[remote.WithoutRef(file.Name)]:
		case slices.ContainsFunc(before, func(old *diag.File) bool { return mayAffect(file, old) }):
			d.add(policy.Wider, diag.Range{}, whole(file), "%s may change what the other rules find", file.Name).Undecided = true
		default:
			d.add(policy.Narrower, diag.Range{}, whole(file), "the rules in %s now apply", file.Name)
		}
	}
}

// withoutLayout returns a file of Rego with no comments but its metadata, which rules can read.
func withoutLayout(file *diag.File) string {
	module, err := ast.ParseModuleWithOpts(file.Name, string(file.Text), ast.ParserOptions{ProcessAnnotation: true})
	if err != nil || module == nil {
		return string(file.Text)
	}
	return module.String()
}

// mayAffect reports whether a new file of Rego adds to an old one's package, or defines what that one refers to.
func mayAffect(added, old *diag.File) bool {
	a, err := ast.ParseModule(added.Name, string(added.Text))
	b, oldErr := ast.ParseModule(old.Name, string(old.Text))
	if err != nil || oldErr != nil || a == nil || b == nil {
		return true
	}
	overlaps := func(ref ast.Ref) bool {
		known := ref.ConstantPrefix()
		return known.HasPrefix(a.Package.Path) || a.Package.Path.HasPrefix(known)
	}
	affects := overlaps(b.Package.Path)
	ast.WalkRefs(b, func(ref ast.Ref) bool {
		affects = affects || overlaps(ref)
		return affects
	})
	return affects
}

// NewIgnores returns the ignore comments of a policy's files, beyond as many as it had for each rule.
func NewIgnores(before, after []*diag.File) []policy.Change {
	var d differences
	known := map[string]int{}
	for _, file := range before {
		for _, comment := range lint.Ignores(file) {
			known[comment.Text]++
		}
	}
	for _, file := range after {
		for _, comment := range lint.Ignores(file) {
			if known[comment.Text]--; known[comment.Text] < 0 {
				d.add(policy.Wider, diag.Range{}, comment.At, "one more comment silences %s", comment.Text)
			}
		}
	}
	return d
}
