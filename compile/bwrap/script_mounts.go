package bwrap

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/base/shquote"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/policy"
)

// The part of a script that is the same for every policy. The awk program follows package policy and
// the planner of package enforce step by step, and the conformance tests compare it with them.
var (
	//go:embed startup/functions.sh
	functions string
	//go:embed startup/paths.awk
	pathsAwk string
	//go:embed startup/rules.awk
	rulesAwk string
	//go:embed startup/grants.awk
	grantsAwk string
	//go:embed startup/search.awk
	searchAwk string
	//go:embed startup/mounts.awk
	mountsAwk string
	//go:embed startup/main.awk
	mainAwk string
)

// mounts puts the options for files and the working directory before the script's arguments.
func (s *shell) mounts(i Invocation) {
	plan := i.Plan
	s.line("\n%s", functions)
	s.line("cordonc_planner=%s", shquote.Word(strings.Join([]string{"", pathsAwk, rulesAwk, grantsAwk, searchAwk, mountsAwk, mainAwk}, "\n")))
	s.section("The policy.")
	for _, line := range hostChecks(plan) {
		s.line("%s", line)
	}
	reusable := plan.Host.Files.Complete() && !hasPatterns(plan) &&
		!slices.ContainsFunc(plan.Rules, func(rule *policy.Rule) bool { return rule.File == host.Link })
	if reusable {
		s.plannedMounts(i)
		s.line("else")
	}
	s.line("cordonc_mounts=$(cordonc_plan \\")
	for _, e := range entries(plan) {
		s.line("  %s \\", e)
	}
	s.line(") || exit 125")
	s.line(`eval "set -- $cordonc_mounts \"\$@\""`)
	if reusable {
		s.line("fi")
	}
}

// hostChecks returns the calls that find a portable script's directories, and check what presets assumed.
func hostChecks(plan *enforce.Plan) (lines []string) {
	h := plan.Host
	if h.Home == host.PortableHome {
		lines = append(lines, "cordonc_find_home")
	}
	if h.Project() == host.PortableProject {
		relative := func(name string) string { return shquote.Word(strings.TrimPrefix(name, host.PortableProject)) }
		landmark := host.PortableProject + "/.git"
		if i := slices.IndexFunc(plan.Policy.Sources, func(p policy.Path) bool { return paths.Within(p.String(), host.PortableProject) }); i >= 0 {
			landmark = plan.Policy.Sources[i].String()
		}
		lines = append(lines, "cordonc_find_project "+relative(h.ScriptDir)+" "+relative(landmark))
	}
	for _, dir := range h.PlainRepositories {
		lines = append(lines, "cordonc_check_git "+placed(dir)+" "+placed(h.Root))
	}
	return lines
}

// plannedMounts opens an "if" that takes the mounts as they were planned, as long as they still fit the host.
func (s *shell) plannedMounts(i Invocation) {
	plan := i.Plan
	s.scriptsPlace(plan)
	chdir := s.workingDir(plan)
	var conditions []string
	for _, dir := range enforce.DirsToCreate(plan.Resolved) {
		conditions = append(conditions, "[ -d "+shquote.Word(dir)+" ]")
	}
	for _, step := range plan.Steps {
		if step.Covers != "" {
			conditions = append(conditions, "cordonc_has "+shquote.Word(step.Covers))
		}
	}
	for _, rule := range plan.Rules {
		written := shquote.Word(absolute(plan, rule.Entry))
		if rule.File == host.Missing {
			conditions = append(conditions, "cordonc_lacks "+shquote.Word(rule.Anchor), "cordonc_lacks "+written)
			continue
		}
		conditions = append(conditions, "cordonc_has "+shquote.Word(rule.Anchor))
		if written != shquote.Word(rule.Anchor) {
			conditions = append(conditions, "[ "+written+" -ef "+shquote.Word(rule.Anchor)+" ]")
		}
	}
	slices.Sort(conditions)
	s.section("While these paths are as they were, the mounts need not be planned again.")
	s.line("if %s\nthen", strings.Join(append([]string{`[ "$cordonc_place" != nested ]`}, slices.Compact(conditions)...), " &&\n  "))
	s.line(`[ "$cordonc_place" != top ] || set -- --ro-bind "$cordonc_self" "$cordonc_self" "$@"`)
	s.line("# Mounts apply in order. /dev/null hides a file, and a tmpfs that ends up read-only hides a directory.")
	if slices.ContainsFunc(plan.Steps, func(step enforce.Step) bool { return step.Op == enforce.Pin }) {
		s.line("# A tmpfs that a repeated --bind covers only keeps that directory from being renamed.")
	}
	s.line("set -- \\")
	for _, option := range i.Options[i.firstMount:] {
		s.line("  %s \\", shquote.Words(option.Args))
	}
	s.line("  --chdir %s \\\n  \"$@\"", chdir)
}

// scriptsPlace works out whether the script lies where the command can write. At the top of
// a grant that has no other name, one more mount protects it. Anywhere else that takes a new plan.
func (s *shell) scriptsPlace(plan *enforce.Plan) {
	renames := slices.ContainsFunc(plan.Grants, func(grant policy.ResolvedGrant) bool { return grant.Renames() })
	var nested, top []string
	for _, step := range plan.Steps {
		if step.Covers != "" && step.Op != enforce.Pin {
			nested = append(nested, shquote.Word(step.Covers))
		}
		if step.Op != enforce.Bind || !step.Writable {
			continue
		}
		inside := shquote.Word(strings.TrimSuffix(step.Source, "/")+"/") + "*"
		if renames {
			nested = append(nested, inside)
		} else {
			nested, top = append(nested, inside+"/*"), append(top, inside)
		}
	}
	s.line("case $cordonc_self in")
	for _, label := range slices.Compact(nested) {
		s.line("  %s) cordonc_place=nested ;;", label)
	}
	for _, label := range slices.Compact(top) {
		s.line("  %s) cordonc_place=top ;;", label)
	}
	s.line("  *) cordonc_place=outside ;;\nesac")
}

// workingDir returns the word that names the directory in which the command starts.
func (s *shell) workingDir(plan *enforce.Plan) string {
	if plan.Policy.WorkingDir.Text != "" {
		return shquote.Word(plan.WorkingDir)
	}
	s.section("The command starts in the caller's directory if that is granted.")
	s.line("cordonc_dir=/\nif cd -P . 2>/dev/null; then\n  case ${PWD%%/}/ in")
	var shown, cases []string
	for _, step := range plan.Steps {
		label := shquote.Word(strings.TrimSuffix(step.Path, "/")+"/") + "*"
		switch {
		case step.Op == enforce.Bind && step.Source == step.Path && plan.IsDir(step.Source):
			shown = append(shown, step.Path)
			cases = append(cases, label+") cordonc_dir=$PWD ;;")
		case step.Op == enforce.Tmpfs || step.Op == enforce.Proc || step.Op == enforce.Dev || step.Op == enforce.Bind && step.Source != step.Path:
			if slices.ContainsFunc(shown, func(dir string) bool { return paths.Within(step.Path, dir) }) {
				cases = append(cases, label+") ;;")
			}
		}
	}
	for _, line := range slices.Backward(slices.Compact(cases)) {
		s.line("    %s", line)
	}
	s.line("  esac\nfi")
	return `"$cordonc_dir"`
}
