package lint

import (
	"maps"
	"slices"

	"github.com/cordonc/cordonc/diag"
)

// adopt takes over the rules that other settings require, each at no lower a level than it has there.
func (l *Linter) adopt(options Options) error {
	if len(options.Required) == 0 && !slices.ContainsFunc(options.Outer, func(o Options) bool { return len(o.Required) > 0 }) {
		return nil
	}
	other, err := New(options)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(other.required)) {
		mine, theirs, at := l.rules[name], other.rules[name], other.required[name]
		if l.Requires(name) && !sameCode(mine, theirs) {
			return &SetupError{diag.List{diag.Errorf(at, "two different rules named %q are required", name).
				WithRelated(l.required[name], "the other is required here").WithHint("give one of them another package or title")}}
		}
		if _, set := l.levels[name]; !set && !l.Requires(name) || l.Level(mine) <= other.Level(theirs) {
			if level, theySet := other.levels[name]; theySet {
				l.levels[name] = level
			} else if set && l.levels[name] < theirs.level() {
				delete(l.levels, name)
			}
		}
		l.rules[name], l.required[name] = theirs, at
	}
	return nil
}

// sameCode reports whether two rules of one name are built in, or compiled from the same text.
func sameCode(a, b *Rule) bool {
	if a.isBuiltin() {
		return true
	}
	texts := func(rule *Rule) (all []string) {
		compiled, _ := rule.compiled() // A team's rules are compiled already.
		for _, file := range compiled.files {
			all = append(all, string(file.Text))
		}
		slices.Sort(all)
		return all
	}
	return slices.Equal(texts(a), texts(b))
}
