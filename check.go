package cordonc

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/compile/sbpl"
	"github.com/cordonc/cordonc/compile/targets"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/lint"
	"github.com/cordonc/cordonc/policy"
)

// Check returns all that is wrong with a policy, from syntax errors to lint findings,
// on each platform and for each program that it has a block for. No path has to
// exist, and no variable has to be set. It fails only if it cannot judge the policy.
func Check(ctx context.Context, source Source) (diag.List, error) {
	c, err := newChecker()
	if err != nil {
		return nil, err
	}
	v := c.check(ctx, source)
	return v.findings, v.err
}

// checkResult is the outcome of checking one policy.
type checkResult struct {
	name     string
	findings diag.List
	err      error
	// files are those that were read, the policy first.
	files  []*diag.File
	linter *lint.Linter
	// loaded is kept only for an editor, and is nil if the policy does not load.
	loaded *Loaded
}

// checker lints the policies of one batch.
type checker struct {
	*batch
	// neededGaps, if not nil, has the entries of accept_gaps that an earlier draft of the policy had a use for.
	neededGaps map[string]bool
	started    atomic.Bool
}

func newChecker() (*checker, error) {
	b, err := newBatch()
	return &checker{batch: b}, err
}

// prepare does the work that the first policy would wait for once it has loaded. That reports any error.
func (c *checker) prepare(source Source, h host.Host) {
	if linter, err := c.linters.of(source, source.Settings); err == nil {
		linter.Survey(h)
	}
}

func (c *checker) check(ctx context.Context, source Source) (v checkResult) {
	h, err := analysisHost(c.local, source)
	if err != nil {
		return checkResult{err: err}
	}
	if source.common = c.common; !c.started.Swap(true) {
		var preparing sync.WaitGroup
		preparing.Go(func() { c.prepare(source, h) })
		defer preparing.Wait()
	}
	loader := lang.NewLoader(lang.Options{Host: h, Vars: source.Vars, ReadFile: source.ReadFile, Unsaved: source.unsaved, AllowUnsetVars: true})
	loaded, err := load(source, loader)
	v.files = loader.Files()
	if problems, refused := errors.AsType[diag.List](err); refused {
		// A variable that is not set may be all that is wrong, and setting it would be no cure.
		for _, copied := range loader.EnvCopies() {
			if slices.ContainsFunc(problems, func(d diag.Diagnostic) bool { return d.At == copied.Read }) {
				v.findings.Add(envInOutput(copied))
			}
		}
		v.findings = append(v.findings, problems...).Sorted()
		return v
	} else if err != nil {
		return checkResult{err: err}
	}
	if source.unsaved != nil {
		v.loaded = loaded
	}
	if v.linter, v.err = loaded.linter(); v.err != nil {
		v.err = loaded.withholdDenied(v.err)
		return v
	}

	v.findings = slices.Clone(loaded.Warnings)
	if problems, refused := errors.AsType[diag.List](loaded.checkPrograms()); refused {
		v.findings.Add(problems...)
		return v
	}
	launches := loaded.launches()
	budget, overBudget := launchBudget{}, false
	resolve := func(l launch) *policy.Resolved {
		resolved, problems := l.resolveStatic()
		if refusal := budget.spend(resolved, l.Policy.Branches); refusal != nil {
			problems, overBudget = refusal, true
		}
		if v.findings.Add(problems...); problems.Reaches(diag.Error) {
			return nil
		}
		return resolved
	}
	subject := loaded.subject(resolve(launches[0]))
	subject.Others = func(yield func(*policy.Resolved) bool) {
		for _, other := range launches[1:] {
			// The nil that stands for an unresolved launch also stands for those after the limit.
			if !yield(resolve(other)) || overBudget {
				return
			}
		}
	}
	if subject.Partial = loader.Incomplete(); !subject.Partial {
		subject.Unused = append(subject.Unused, unusedGaps(launches, c.neededGaps)...)
	}
	findings, err := v.linter.Check(ctx, subject)
	// Until here the findings are those of resolving, and what does not resolve cannot be compared.
	if err == nil && !v.findings.Reaches(diag.Error) {
		var excess diag.List
		excess, err = loaded.overCeiling(v.linter.Ceilings, nil)
		findings.Add(excess...)
	}
	v.findings, v.err = append(v.findings, findings...).Sorted(), err
	return v
}

// unusedGaps returns the entries of accept_gaps that no enforcer has a use for in any launch, on
// any host, whether every path exists or none does. So the answer is the same on any machine.
// If neededBefore is not nil, its entries are not looked at again, and those that are needed are added to it.
func unusedGaps(launches []launch, neededBefore map[string]bool) (unused []lint.Declaration) {
	used, runHas := map[diag.Name]bool{}, map[diag.Name]bool{}
	// emitCost is that of compiling a small policy for each enforcer, in comparisons.
	const emitCost = 400_000
	var budget launchBudget
	for _, here := range launches {
		bare := here.onReferenceHost(host.Linux)
		bare.Host.Files = host.NewMemory()
		for _, variant := range []launch{bare, here.onReferenceHost(host.Linux), here.onReferenceHost(host.Darwin)} {
			if !here.accepts(func(entry diag.Name) bool { return !used[entry] && !neededBefore[entry.Text] }) {
				break
			}
			r, problems := variant.Resolve(here.command, policy.SearchAll)
			if budget.spent += emitCost; budget.spend(r, here.Policy.Branches) != nil {
				return nil // A launch that is left out may have a use for any entry.
			}
			gaps := gapFinder{r, map[emission]diag.List{}}
			for _, entry := range r.AcceptGaps {
				accepted := gapname.Parse(entry.Text)
				if used[entry] = used[entry] || problems.Reaches(diag.Error) || gaps.needs(accepted); !used[entry] {
					runHas[entry] = runHas[entry] || gaps.needs(gapname.Acceptance{Enforcer: gapname.Run, Gap: accepted.Gap})
				}
			}
		}
	}
	for entry, needed := range used {
		if needed {
			if neededBefore != nil {
				neededBefore[entry.Text] = true
			}
			continue
		}
		declaration := lint.Declaration{Kind: lint.AcceptedGap, Name: entry}
		if gap := gapname.Parse(entry.Text).Gap; runHas[entry] {
			declaration.Instead = string(gap)
		}
		unused = append(unused, declaration)
	}
	slices.SortFunc(unused, func(a, b lint.Declaration) int { return a.At.Compare(b.At) })
	return unused
}

// accepts reports whether some entry of accept_gaps meets the condition.
func (l launch) accepts(condition func(diag.Name) bool) bool {
	return slices.ContainsFunc(l.Policy.AcceptGaps, condition) ||
		slices.ContainsFunc(l.Policy.Branches, func(b policy.Branch) bool { return slices.ContainsFunc(b.Body.AcceptGaps, condition) })
}

// gapFinder finds the gaps of one resolved policy, and compiles it at most once for each format.
type gapFinder struct {
	r     *policy.Resolved
	found map[emission]diag.List
}

type emission struct {
	enforcer gapname.Enforcer
	format   compile.Format
}

// needs reports whether an enforcer that the entry is about has its gap.
func (f *gapFinder) needs(accepted gapname.Acceptance) bool {
	has := func(in emission, possible []enforce.Gap, find func() diag.List) bool {
		i := slices.IndexFunc(possible, func(gap enforce.Gap) bool { return accepted.Covers(in.enforcer, gap.Name) })
		if _, known := f.found[in]; i >= 0 && !known {
			f.found[in] = find()
		}
		return i >= 0 && slices.ContainsFunc(f.found[in], possible[i].Matches)
	}
	for _, target := range targets.All() {
		for _, format := range target.Formats {
			if target.System == f.r.Host.OS && has(emission{target.Name.Enforcer(), format.Name}, target.Gaps, func() diag.List { return problemsOf(target, format, f.r) }) {
				return true
			}
		}
	}
	underRun := slices.DeleteFunc(enforce.Gaps(), func(gap enforce.Gap) bool { return !gap.UnderRun })
	return has(emission{enforcer: gapname.Run}, underRun, func() diag.List { return possibleRunGaps(f.r) })
}

func problemsOf(target targets.Descriptor, format targets.Format, r *policy.Resolved) diag.List {
	_, problems := format.Emit(r, target.StandIn())
	return problems
}

// possibleRunGaps returns every gap that run has on some host of the policy's system, or can be told to leave open.
func possibleRunGaps(r *policy.Resolved) (gaps diag.List) {
	if r.Host.OS == host.Darwin {
		_, gaps = sbpl.Compile(r)
	} else {
		_, gaps = enforce.NewPlan(r.Supervised())
		gaps.Add(enforce.LateMatches(r)...)
		gaps.Add(enforce.OpenAbstractSockets(r, "the kernel may be old")...)
	}
	if len(enforce.Languages(r.Policy.Code)) > 0 {
		gaps.Add(enforce.MemoryLimit.At(diag.Range{}, "eval limits memory by default"))
	}
	return slices.Concat(gaps,
		enforce.LimitGap(enforce.MemoryLimit, r.Limits.Memory), enforce.LimitGap(enforce.ProcessLimit, r.Limits.Processes), enforce.LimitGap(enforce.CPULimit, r.Limits.CPUs),
		enforce.LimitGap(enforce.WallTimeLimit, r.Limits.WallTime), enforce.LimitGap(enforce.OutputLimit, r.Limits.OutputSize))
}
