package cordonc

import (
	"maps"
	"slices"
	"sync"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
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

// resolveStatic resolves the launch for lint and diff, with what eval would grant, and looks at no files.
func (l launch) resolveStatic() (*policy.Resolved, diag.List) {
	if slices.Contains(l.command, evalProgram) {
		l.Policy = l.Policy.Select(policy.Condition{Platform: l.Host.OS, Program: evalProgram}).WithScriptRoot("")
	}
	return l.Resolve(l.command, policy.SearchNothing)
}

// sketches are shared, so that the linter finds its paths on each only once.
var sketches = sync.OnceValue(func() map[host.OS]host.FS {
	return map[host.OS]host.FS{host.Linux: host.Reference(host.Linux, "").Files, host.Darwin: host.Reference(host.Darwin, "").Files}
})

// onReferenceHost returns the launch on a system's reference tree, with the caller's own directories.
func (l launch) onReferenceHost(system host.OS) launch {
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
			all = append(all, here.onReferenceHost(l.loader.Conditions()[other].Platform))
		}
	}
	return all
}
