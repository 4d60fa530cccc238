package cordonc

import (
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/enforce"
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
		l.Policy = enforce.WithScriptRoot(l.Policy.Select(policy.Condition{Platform: l.Host.OS, Program: evalProgram}), "")
	}
	return l.Resolve(l.command, policy.SearchNothing)
}

// onReferenceHost returns the launch on a system's reference tree, with the caller's own directories.
func (l launch) onReferenceHost(system host.OS) launch {
	l.Host.OS, l.Host.Files, l.Host.Env = system, host.Reference(system, "").Files, nil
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

// fewPrograms can always be judged: their cost is a small multiple of the policy's own.
const fewPrograms = 4

// freeLaunches are those of a few programs, each on two platforms.
const freeLaunches = 2 * (1 + fewPrograms)

// manyPrograms are not each judged if what they share does not resolve.
const manyPrograms = 16

// checkPrograms refuses to judge a policy once for each of its own and the other
// policies' programs, if that would take more than [policy.MaxComparisons].
func (l *Loaded) checkPrograms(others ...*Loaded) error {
	programs := l.Policy.Programs()
	for _, other := range others {
		own := l.byProgram().branches
		programs = append(programs, slices.DeleteFunc(other.Policy.Programs(), func(program diag.Name) bool { return own[program.Text] != nil })...)
	}
	if len(programs) <= fewPrograms {
		return nil
	}
	cost, problems := l.sharedCost()
	if err := problems.Err(); err != nil && len(programs) > manyPrograms {
		return err // Every program would find it again, at a cost that is not known.
	}
	return limitPrograms(programs, cost)
}

// sharedCost returns the cost of what applies to every program, on the platform where that is higher, and its problems on this one.
func (l *Loaded) sharedCost() (int, diag.List) {
	// For each program, lint also looks at what is unused or copied from the environment.
	const findingCost = 1024
	here := l.byProgram().launch("")
	resolved, problems := here.resolveStatic()
	other, _ := here.onReferenceHost(otherSystem(here.Host.OS)).resolveStatic()
	subject := l.subject(resolved)
	return max(resolved.Cost(), other.Cost()) + findingCost*(len(subject.Unused)+len(subject.CopiedEnv)), problems
}

func limitPrograms(programs []diag.Name, cost int) error {
	most := max(policy.MaxComparisons/max(cost, 1), fewPrograms)
	if len(programs) <= most {
		return nil
	}
	slices.SortFunc(programs, func(a, b diag.Name) int { return a.At.Compare(b.At) })
	problem := diag.Errorf(programs[most].At, "%d programs are more than the limit of %d for a policy of this size", len(programs), most).
		WithHint("move entries into the program blocks that need them, or give groups of programs a policy each")
	problem.Detail = fmt.Sprintf("the policy is checked once for each program, which would take more than %d comparisons", policy.MaxComparisons)
	return diag.List{problem}
}

// launchBudget counts the cost of launches as they are judged. It catches what
// [Loaded.checkPrograms] cannot foresee: many programs whose own blocks are costly, or that each search a large tree.
type launchBudget struct {
	launches, spent int
	// listed counts the files that the launch's search has looked at.
	listed atomic.Int64
}

// listingFS counts the entries of the directories that are listed.
type listingFS struct {
	host.FS
	listed *atomic.Int64
}

func (fs listingFS) ReadDir(path string) ([]host.Entry, error) {
	entries, err := fs.FS.ReadDir(path)
	fs.listed.Add(int64(len(entries)))
	return entries, err
}

// spend refuses the launch that takes the total over the limit.
func (b *launchBudget) spend(r *policy.Resolved, branches []policy.Branch) diag.List {
	const limit, fileCost = 4 * policy.MaxComparisons, 16
	listed := int(b.listed.Swap(0))
	if b.launches++; b.launches > freeLaunches {
		b.spent += r.Cost() + listed*fileCost
	}
	if b.spent <= limit || len(branches) == 0 {
		return nil
	}
	return diag.List{diag.Errorf(branches[len(branches)-1].At, "checking each program takes more than the limit of %d comparisons", limit).
		WithHint("give groups of programs a policy each")}
}
