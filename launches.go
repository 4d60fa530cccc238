package cordonc

import (
	"maps"
	"slices"
	"sync"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/lint"
	"github.com/cordonc/cordonc/policy"
)

// launch is a policy on one host, for one program or for any.
type launch struct {
	Loaded
	command []string
}

// evalProgram is the program that eval launches a policy for, to run JavaScript.
const evalProgram = string(policy.JavaScript)

// hasScriptRoot reports whether eval may grant more than the policy's grants say.
func (l *Loaded) hasScriptRoot() bool {
	return l.Policy.Code.JavaScript.Roots != nil ||
		slices.ContainsFunc(l.Policy.Branches, func(b policy.Branch) bool { return b.Body.Code.JavaScript.Roots != nil })
}

// judged resolves the launch for lint and diff, with what eval would grant, and looks at no files.
func (l launch) judged() (*policy.Resolved, diag.List) {
	if slices.Contains(l.command, evalProgram) {
		l.Policy = l.Policy.Select(policy.Condition{Platform: l.Host.OS, Program: evalProgram}).WithScriptRoot("")
	}
	return l.Resolve(l.command, policy.SearchNothing)
}

// sketches are shared, so that the linter finds its paths on each only once.
var sketches = sync.OnceValue(func() map[host.OS]host.FS {
	return map[host.OS]host.FS{host.Linux: host.Reference(host.Linux, "").Files, host.Darwin: host.Reference(host.Darwin, "").Files}
})

// sketched returns the launch on a system's reference tree, with the caller's own directories.
func (l launch) sketched(system host.OS) launch {
	l.Host.OS, l.Host.Files, l.Host.Env = system, sketches()[system], nil
	return l
}

// programs gives each launch only its own program's branches, or many blocks would take quadratic time.
type programs struct {
	*Loaded
	branches map[string][]policy.Branch
}

func (l *Loaded) byProgram() programs {
	branches := map[string][]policy.Branch{"": nil}
	if l.hasScriptRoot() {
		branches[evalProgram] = nil
	}
	for _, branch := range l.Policy.Branches {
		branches[branch.When.Program] = append(branches[branch.When.Program], branch)
	}
	return programs{l, branches}
}

func (p programs) launch(program string) launch {
	here := launch{Loaded: *p.Loaded}
	if here.Policy.Branches = p.branches[""]; program != "" {
		here.command, here.Policy.Branches = []string{program}, slices.Concat(p.branches[""], p.branches[program])
	}
	return here
}

// launches returns the policy for this host and each platform that the user's files have a block for,
// each with no program and with every one that has a block.
func (l *Loaded) launches() (all []launch) {
	byProgram := l.byProgram()
	other := slices.IndexFunc(l.loader.Conditions(), func(c policy.Condition) bool { return c.Platform != "" && c.Platform != l.Host.OS })
	for _, program := range slices.Sorted(maps.Keys(byProgram.branches)) {
		here := byProgram.launch(program)
		if all = append(all, here); other >= 0 {
			all = append(all, here.sketched(l.loader.Conditions()[other].Platform))
		}
	}
	return all
}

// unusedGaps returns the entries of accept_gaps that no output of any launch has a use for,
// whether every path exists or none does. So the answer is the same on any machine.
func unusedGaps(launches []launch) (unused []lint.Declaration) {
	used := map[policy.Name]bool{}
	for _, here := range launches {
		if !here.accepts(func(entry policy.Name) bool { return !used[entry] }) {
			continue
		}
		bare := here.sketched(host.Linux)
		bare.Host.Files = host.NewMemory()
		for _, variant := range []launch{bare, here.sketched(host.Linux), here.sketched(host.Darwin)} {
			r, problems := variant.Resolve(here.command, policy.SearchAll)
			for _, entry := range r.AcceptGaps {
				used[entry] = used[entry] || problems.Reaches(diag.Error) || hasGap(r, entry)
			}
		}
	}
	for entry, needed := range used {
		if !needed {
			unused = append(unused, lint.Declaration{Kind: lint.AcceptedGap, Name: entry})
		}
	}
	slices.SortFunc(unused, func(a, b lint.Declaration) int { return a.At.Compare(b.At) })
	return unused
}

// accepts reports whether some entry of accept_gaps meets the condition.
func (l launch) accepts(condition func(policy.Name) bool) bool {
	return slices.ContainsFunc(l.Policy.AcceptGaps, condition) ||
		slices.ContainsFunc(l.Policy.Branches, func(b policy.Branch) bool { return slices.ContainsFunc(b.Body.AcceptGaps, condition) })
}

func hasGap(r *policy.Resolved, entry policy.Name) bool {
	for _, o := range outputs {
		possible := slices.ContainsFunc(compile.Gaps(), func(gap compile.Gap) bool {
			return slices.Contains(gap.Targets, o.target) && compile.Accepts(entry, o.target, gap.Name)
		})
		if !possible || SystemOf(o.target) != r.Host.OS {
			continue
		}
		_, shortfalls := o.emit(r, nil)
		if slices.ContainsFunc(shortfalls, func(d diag.Diagnostic) bool { return compile.Accepts(entry, o.target, d.Code) }) {
			return true
		}
	}
	return false
}
