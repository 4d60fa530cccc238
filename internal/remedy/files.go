package remedy

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

// FileAdvice is what it takes to reach a file.
type FileAdvice struct {
	// Rule is a protection that stands in the way, or would once the file is granted. It is nil if a grant is enough.
	Rule *policy.Rule
	Hint string
}

// File gives the advice for an action on an absolute path, which the policy refuses.
func (a Advisor) File(action policy.Action, name string) FileAdvice {
	r, file := a.Policy, a.Policy.Locator()(name)
	needed := lists.Either(action == policy.Writing, policy.CanWrite, policy.CanRead)
	view := r.Follow(name)
	fileKind, _ := r.Host.Files.Kind(cmp.Or(view.Source, file))
	kind := Grant(action, fileKind)
	lacksGrant := view.Source == "" || view.Granted < needed || kind == policy.Socket && view.Grant.Kind != kind

	// A pattern that starts with ** covers a file only once it is granted.
	granted, grant := r, policy.Policy{}
	if lacksGrant && a.Variants != nil {
		grant.Grants = []policy.Grant{{Kind: kind, Path: policy.Path{Text: a.grantable(file), Optional: true}, Origin: policy.FromFlag}}
		granted = cmp.Or(a.Variants.With(grant), r)
	}
	rules := obstacles(granted, file, needed)
	if i := slices.IndexFunc(rules, func(rule *policy.Rule) bool { return rule.Cause == policy.PolicyFile }); i >= 0 {
		return FileAdvice{rules[i], "nothing lets a command change its own policy or settings, so do that outside the sandbox"}
	}
	if asked := r.Supervised().Follow(name); rules == nil && asked.Rule != nil && (asked.Asks() || !lacksGrant) {
		if asked.Rule.Effect == policy.EffectDeny || needed == policy.CanWrite {
			rules = []*policy.Rule{asked.Rule}
			if !asked.Rule.Entry.At.InPreset() {
				return FileAdvice{asked.Rule, fmt.Sprintf("%s at %s matches a link on the way, so narrow or remove it", a.Quote(asked.Rule.Entry.Text), asked.Rule.Entry.At)}
			}
		}
	}

	var advice FileAdvice
	var steps []string
	// One step deals with all the rules of a preset, and one with all the denies of a body.
	for _, rule := range lists.DistinctBy(rules, stepKey) {
		advice.Rule = cmp.Or(advice.Rule, rule)
		switch at := rule.Entry.At; {
		case at.InPreset():
			steps = append(steps, a.presetStep(rule, name, needed, grant))
		case rule.Git != 0:
			steps = append(steps, a.takeOut(strings.TrimSuffix(rule.Entry.Text, policy.GitLockSuffix), "git_config", at))
		case rule.Effect == policy.EffectDenyWrite || rule.IsLiteral() && rule.Anchor == file:
			steps = append(steps, a.takeOut(rule.Entry.Text, rule.Effect.String(), at))
		default:
			steps = append(steps, fmt.Sprintf("add deny_except = [%s] beside the deny at %s", a.Quote(a.spell(file)), at))
		}
	}
	if lacksGrant || steps == nil {
		steps = append(steps, a.grantStep(kind, view, name))
	}
	if advice.Hint = strings.Join(steps, ", and "); a.Mask != nil {
		advice.Hint = a.Mask.Apply(advice.Hint)
	}
	return advice
}

func stepKey(rule *policy.Rule) string {
	switch {
	case rule.Entry.At.InPreset():
		return rule.Entry.At.Filename()
	case rule.Effect == policy.EffectDeny && !rule.IsLiteral():
		return fmt.Sprint(rule.Group)
	}
	return rule.Entry.At.String() + rule.Entry.Text
}

// obstacles returns the protections that keep an access from a file of the host.
func obstacles(r *policy.Resolved, file string, needed policy.Access) (found []*policy.Rule) {
	matched := r.RulesAt(file)
	for _, rule := range matched {
		excepted := slices.ContainsFunc(matched, func(other *policy.Rule) bool { return other.Effect == policy.EffectExcept && other.Group == rule.Group })
		if !excepted && (rule.Effect == policy.EffectDeny || rule.Effect == policy.EffectDenyWrite && needed == policy.CanWrite) {
			found = append(found, rule)
		}
	}
	return found
}

// presetStep finds the variable that lifts a preset's rules by trying each, so a preset needs nothing to get this hint.
func (a Advisor) presetStep(rule *policy.Rule, name string, needed policy.Access, grant policy.Policy) string {
	at, file := rule.Entry.At, a.Policy.Locator()(name)
	preset := strings.TrimPrefix(at.Filename(), "preset:")
	if a.Variants == nil {
		return fmt.Sprintf("ask cordonc explain %s which variable of the %s preset allows it", flag(lists.Either(needed == policy.CanWrite, "write", "read"), name), preset)
	}
	fromPreset := func(other *policy.Rule) bool { return other != nil && other.Entry.At.Filename() == at.Filename() }
	entries := slices.Concat(a.besideUse(at, file), []string{a.spell(file)}, endings(rule.Entry.Text))
	for setting, changed := range a.Variants.Settings(at, entries, grant) {
		if view := changed.Follow(name); !slices.ContainsFunc(obstacles(changed, file, needed), fromPreset) && (view.Access >= needed || !fromPreset(view.Rule)) {
			return setting.String()
		}
	}
	removal := "drop --use " + preset
	if used := at.OutsidePresets(); used.IsFile() {
		removal = "remove the use block at " + used.String()
	} else if used.File != nil {
		removal = "drop " + string(used.File.Text)
	}
	return fmt.Sprintf("no variable of the %s preset allows it, so do that outside the sandbox, or %s", preset, removal)
}

// besideUse spells a file from the directory of the policy that uses a preset, if it lies there, so that the line works in every checkout.
func (a Advisor) besideUse(preset diag.Range, file string) []string {
	used := preset.OutsidePresets()
	if !used.IsFile() {
		return nil
	}
	dir := path.Dir(used.Filename())
	if !path.IsAbs(dir) {
		dir = path.Join(a.Policy.Host.Cwd, dir)
	}
	if rest, inside := strings.CutPrefix(file, a.Policy.Locator()(dir)+"/"); inside {
		return []string{"./" + rest}
	}
	return nil
}

// endings returns the last few names of a rule's entry, the most first, for a list that takes names of entries and not paths.
func endings(entry string) (found []string) {
	const most = 4
	names := paths.Split(entry)
	for i := max(len(names)-most, 0); i < len(names); i++ {
		found = append(found, strings.Join(names[i:], "/"))
	}
	return found
}

func (a Advisor) grantStep(kind policy.GrantKind, view policy.View, name string) string {
	file := a.Policy.Locator()(name)
	granted := a.grantable(file)
	if g := view.Grant; kind == policy.ReadWrite && view.Source != "" && g.Renames() && g.At.IsFile() {
		return fmt.Sprintf("make the grant at %s writable", g.At)
	} else if step := a.MakeWritable(granted); kind == policy.ReadWrite && step != "" {
		return step
	}
	// A grant of a link gives its target too, and one of the target would leave the link hidden.
	if granted == file && view.Path != file && view.Source == "" {
		granted = view.Path
	}
	step := "add " + Lines{Granting(kind, a.Quote, a.spell(granted))}.OrFlags(a.Policy.Form)
	if a.isMissing(granted) {
		return "create " + a.Quote(a.spell(granted)) + ", and " + step
	}
	return step
}

// MakeWritable returns the step for a path that the user grants read-only, where a second grant would conflict. For any other it returns "".
func (a Advisor) MakeWritable(file string) string {
	switch g := a.Policy.Look(file).Grant; {
	case g == nil || g.Path != file || g.Kind != policy.ReadOnly || !g.Origin.Own():
		return ""
	case g.Origin == policy.FromFlag:
		return fmt.Sprintf("change %s to %s", flag("ro", g.Entry.Path.Text), flag("rw", g.Entry.Path.Text))
	default:
		return fmt.Sprintf("make the grant at %s writable", g.At)
	}
}

// grantable returns what to grant for a file. A grant must exist, so for a new file that is its directory, unless it is too broad.
func (a Advisor) grantable(file string) string {
	if dir := path.Dir(file); a.isMissing(file) && !a.isMissing(dir) && !IsBroad(dir, a.home()) {
		return dir
	}
	return file
}

func (a Advisor) isMissing(file string) bool {
	kind, _ := a.Policy.Host.Files.Kind(file)
	return kind == host.Missing
}

func (a Advisor) home() string { return a.Policy.Locator()(a.Policy.Host.Home) }

// spell gives no relative path, which would start at whichever file the line is pasted into.
func (a Advisor) spell(file string) string { return FromHome(file, a.home()) }
