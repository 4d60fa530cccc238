package bwrap

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/base/shquote"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/policy"
)

// entry is one fact of a policy, as startup/main.awk takes it.
type entry struct {
	// detail is a grant's traits, or a rule's group.
	kind, detail string
	// more is a mount's source, a rule's pattern under path, or a link's target.
	path, more string
}

// bindOptions are the kinds of entry that are spelled as bwrap's options, which reviewers know.
var bindOptions = map[string]string{policy.ReadOnly.String(): "--ro-bind", policy.ReadWrite.String(): "--bind"}

func (e entry) String() string {
	if option, binds := bindOptions[e.kind]; binds {
		e.kind, e.path, e.more = option, cmp.Or(e.more, e.path), e.path
	}
	return strings.TrimSuffix(e.kind+":"+e.detail, ":") + " " + placed(e.path) + " " + placed(e.more)
}

// policyFiles is the group of the rules that protect the policy and the script.
const policyFiles = "policy"

// entries returns all that the script needs to plan its mounts.
func entries(plan *enforce.Plan) []entry {
	rules := ruleEntries(plan)
	searches := hasPatterns(plan) || !plan.Host.Files.Complete()
	all := slices.Concat(grantEntries(plan, searches), rules)
	if slices.ContainsFunc(rules, func(rule entry) bool { return rule.path == "" }) {
		for _, root := range plan.FloatingRoots() {
			all = append(all, entry{kind: "floats", path: hostPath(plan, root)})
		}
		for _, grant := range plan.Entries {
			if grant.Absent() && grant.Origin.Own() {
				all = append(all, entry{kind: "floats", path: hostPath(plan, grant)})
			}
		}
	}
	for _, path := range plan.OverriddenWritable() {
		all = append(all, entry{kind: "overridden_write", path: path})
	}
	if plan.Host.Files.Complete() {
		for _, link := range plan.Links() {
			all = append(all, entry{kind: "link", path: link.Path, more: link.Target})
		}
	}
	if searches {
		for _, tree := range policy.StaticTrees() {
			all = append(all, entry{kind: "installed", path: tree})
		}
	} else {
		sockets, pipes := plan.HostEndpoints()
		for _, path := range slices.Concat(sockets, pipes) {
			all = append(all, entry{kind: "endpoint", path: path})
		}
	}
	if gapname.ParseAll(plan.AcceptGaps).Cover(compile.Bwrap.Enforcer(), enforce.DeniedPathCreation.Name) {
		all = append(all, entry{kind: "accept_creation"})
	}
	if dir := plan.Policy.WorkingDir; dir.Text != "" {
		all = append(all, entry{kind: "working_dir", path: absolute(plan, dir)})
	}
	if size := plan.Limits.TmpfsSize.Value; size > 0 {
		all = append(all, entry{kind: "tmpfs_size", path: strconv.FormatInt(int64(size), 10)})
	}
	return lists.Distinct(append(accentEntries(all), all...))
}

func hasPatterns(plan *enforce.Plan) bool {
	return slices.ContainsFunc(plan.Rules, func(rule *policy.Rule) bool { return !rule.IsLiteral() })
}

// absolute returns a path as it is written, from the root. Its links and ".." are left for the script to follow.
func absolute(plan *enforce.Plan, p policy.Path) string {
	switch {
	case p.InHome():
		p.Text = plan.Host.Home + p.Text[1:]
	case p.IsRelative():
		p.Dir = cmp.Or(p.Dir, plan.Host.Cwd)
	}
	return p.String()
}

// grantPaths returns where a grant is seen, and what it shows if that is another path. On
// this machine they are the paths that lint has checked, and on another they are as written.
func grantPaths(plan *enforce.Plan, grant policy.ResolvedGrant) (path, source string) {
	switch {
	case grant.Kind == policy.FreshProc || grant.Kind == policy.FreshDev:
		return grant.Path, ""
	case !plan.Host.Files.Complete() && grant.Entry.IsMount():
		return absolute(plan, grant.Entry.Path), absolute(plan, grant.Entry.From)
	case grant.Renames():
		return grant.Path, grant.Source
	case !plan.Host.Files.Complete():
		return absolute(plan, grant.Entry.Path), ""
	}
	return grant.Path, ""
}

func hostPath(plan *enforce.Plan, grant policy.ResolvedGrant) string {
	path, source := grantPaths(plan, grant)
	return cmp.Or(source, path)
}

// writtenGrants returns the grants in effect, less the repeats of carved paths under a mount. The script
// makes those itself: it would follow an entry's path on the host, where a mount's files are not.
func writtenGrants(plan *enforce.Plan) []policy.ResolvedGrant {
	written := map[[2]string]bool{}
	for _, grant := range plan.Entries {
		written[[2]string{grant.Path, grant.Source}] = true
	}
	return slices.DeleteFunc(slices.Clone(plan.Grants), func(grant policy.ResolvedGrant) bool {
		return grant.Renames() && !written[[2]string{grant.Path, grant.Source}]
	})
}

func grantEntries(plan *enforce.Plan, searches bool) (list []entry) {
	grants, created := writtenGrants(plan), enforce.DirsToCreate(plan.Resolved)
	for _, grant := range plan.Entries {
		if grant.Absent() && grant.Origin != policy.FromBaseline {
			grants = append(grants, grant)
		}
	}
	for _, grant := range grants {
		baseline := grant.Origin == policy.FromBaseline
		static := slices.ContainsFunc(policy.StaticTrees(), func(tree string) bool { return paths.Within(grant.Source, tree) })
		traits := map[string]bool{
			"baseline":   baseline,
			"home":       baseline && grant.Entry.Path.InHome(),
			"own":        grant.Kind == policy.Tmpfs && grant.Origin.Own(),
			"ensure":     grant.Ensure && slices.Contains(created, cmp.Or(grant.Source, grant.Path)),
			"optional":   grant.Optional && !grant.Ensure,
			"unsearched": grant.Source != "" && (!searches || static || baseline && len(plan.Names(grant.Source)) < 2),
		}
		maps.DeleteFunc(traits, func(_ string, has bool) bool { return !has })
		e := entry{kind: grant.Kind.String(), detail: strings.Join(slices.Sorted(maps.Keys(traits)), ",")}
		e.path, e.more = grantPaths(plan, grant)
		list = append(list, e)
	}
	return list
}

func ruleEntries(plan *enforce.Plan) (list []entry) {
	add := func(effect policy.Effect, group string, written ...policy.Path) {
		for _, p := range written {
			names := paths.Split(p.Text)
			for len(names) > 0 && names[len(names)-1] == "**" {
				names = names[:len(names)-1]
			}
			wild := slices.IndexFunc(names, func(name string) bool { return strings.Contains(name, "*") })
			if wild < 0 {
				wild = len(names)
			}
			e := entry{kind: effect.String(), detail: group, more: strings.Join(names[wild:], "/")}
			if !p.Floats() {
				start := "./"
				if p.InHome() {
					start = ""
				} else if !p.IsRelative() {
					start = "/"
				}
				p.Text = start + strings.Join(names[:wild], "/")
				e.path = absolute(plan, p)
			}
			list = append(list, e)
		}
	}
	for i, denial := range plan.Policy.Denials {
		group := "0"
		if len(denial.Except) > 0 {
			group = strconv.Itoa(i + 1)
		}
		add(denial.Effect(), group, denial.Paths...)
		add(policy.EffectExcept, group, denial.Except...)
	}
	add(policy.EffectDenyWrite, "0", plan.Policy.WriteProtected()...)
	for _, rule := range plan.Rules {
		if rule.Reserved {
			add(rule.Effect, policyFiles, rule.Entry)
		} else if rule.Cause == policy.PolicyFile {
			list = append(list, entry{kind: rule.Effect.String(), detail: policyFiles, path: absolute(plan, rule.Entry)})
		}
	}
	if plan.Host.Home != "" && len(plan.Host.PlainRepositories) > 0 {
		// Either may be a link into the project.
		add(policy.EffectDenyWrite, "0", policy.Path{Text: "~/.gitconfig"}, policy.Path{Text: "~/.config/git/config"})
	}
	return list
}

// accentEntries gives the decomposed spelling of each accented letter in the entries. A letter
// with several accents comes first, since its spelling starts with that of a letter with fewer.
func accentEntries(all []entry) (list []entry) {
	for _, e := range all {
		for _, letter := range norm.NFC.String(e.path + "/" + e.more) {
			if composed := string(letter); !norm.NFD.IsNormalString(composed) {
				list = append(list, entry{kind: "accent", path: composed, more: norm.NFD.String(composed)})
			}
		}
	}
	slices.SortFunc(list, func(a, b entry) int { return cmp.Or(len(b.more)-len(a.more), strings.Compare(a.path, b.path)) })
	return list
}

// placed quotes text, with variables in place of the directories of a portable host.
func placed(text string) string {
	for _, dir := range [][2]string{{host.PortableProject, `"$cordonc_project"`}, {host.PortableHome, `"$cordonc_home"`}} {
		if before, after, found := strings.Cut(text, dir[0]); found {
			word := dir[1]
			if before != "" {
				word = placed(before) + word
			}
			if after != "" {
				word += placed(after)
			}
			return word
		}
	}
	return shquote.Word(text)
}
