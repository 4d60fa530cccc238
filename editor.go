package cordonc

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/cordonc/cordonc/compile/targets"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/lint"
	"github.com/cordonc/cordonc/policy"
)

// Editor checks one policy again and again as it is typed. For speed it keeps the project's rules, what it
// has seen of the disk, and which accepted gaps were needed, so only its first check is sure to agree with [Check].
type Editor struct {
	path    string
	checker *checker
}

// NewEditor returns one for the policy at an absolute path. That file's directory stands for the current one.
func NewEditor(path string) (*Editor, error) {
	c, err := newChecker()
	c.local.Cwd, c.neededGaps = filepath.ToSlash(filepath.Dir(path)), map[string]bool{}
	return &Editor{path, c}, err
}

// Draft is a policy at one moment of being edited.
type Draft struct {
	// Findings are those of [Check], and any reason why the policy could not be judged.
	Findings diag.List
	// Files were read, the policy first.
	Files []*diag.File

	result checkResult
}

// Check judges the policy, with the text of open files, by their real absolute paths, in place of what is saved.
func (e *Editor) Check(ctx context.Context, unsaved map[string][]byte) *Draft {
	result := e.checker.check(ctx, Source{Files: []string{e.path}, unsaved: unsaved})
	d := &Draft{Findings: result.findings, Files: result.files, result: result}
	if setup, placed := errors.AsType[*lint.SetupError](result.err); placed {
		d.Findings.Add(setup.Problems.Sorted()...)
	} else if result.err != nil {
		d.Findings.Add(diag.Errorf(diag.Range{}, "%v", result.err))
	}
	return d
}

// CanIgnore reports whether a comment can silence the rule with a name.
func (d *Draft) CanIgnore(rule string) bool {
	linter := d.result.linter
	return linter != nil && !linter.Requires(rule) && slices.ContainsFunc(linter.Rules(), func(r *lint.Rule) bool { return r.Name == rule })
}

// OpenGaps returns, by the entry of accept_gaps that would accept it, each gap that
// a target has on its reference host, or that run has on some machine. It looks at only the first few programs.
func (d *Draft) OpenGaps() map[string]diag.List {
	open := map[string]diag.List{}
	if d.result.loaded == nil {
		return open
	}
	byProgram := d.result.loaded.byProgram()
	names := slices.Sorted(maps.Keys(byProgram.branches))
	for _, program := range names[:min(len(names), manyPrograms)] {
		byProgram.launch(program).addOpenGaps(open)
	}
	return open
}

func (l launch) addOpenGaps(open map[string]diag.List) {
	for _, system := range []host.OS{host.Linux, host.Darwin} {
		there := l.onReferenceHost(system)
		r, problems := there.Resolve(l.command, policy.SearchAll)
		if problems.Reaches(diag.Error) {
			continue
		}
		accepted := gapname.ParseAll(r.AcceptGaps)
		add := func(enforcer, written gapname.Enforcer, found diag.List) {
			for _, problem := range found {
				if gap := enforce.GapOf(problem); gap != "" && !accepted.Cover(enforcer, gap) {
					entry := gapname.Acceptance{Enforcer: written, Gap: gap}.String()
					open[entry] = append(open[entry], problem.Masked())
				}
			}
		}
		for _, target := range targets.All() {
			for _, format := range target.Formats {
				if target.System == system {
					add(target.Name.Enforcer(), target.Name.Enforcer(), problemsOf(target, format, r))
				}
			}
		}
		if system == l.Host.OS {
			// With a bare name, a better host still closes the gap.
			add(gapname.Run, "", possibleRunGaps(r))
		}
	}
}

// PathAccess is what a policy lets a command do with one path.
type PathAccess struct {
	Read, Write Answer
	// Absent is true for an optional grant that does not apply, because its path is missing.
	Absent bool
}

// AccessAt judges the first few paths that are written at the places that match, as [Explain]
// would. A path in a platform or program block is judged for that launch. Patterns are left out.
func (d *Draft) AccessAt(matches func(diag.Range) bool) (all []PathAccess) {
	const most = 5
	loaded := d.result.loaded
	if loaded == nil {
		return nil
	}
	for _, branch := range append([]policy.Branch{{Body: loaded.Policy}}, loaded.Policy.Branches...) {
		written := slices.DeleteFunc(writtenPaths(branch.Body), func(p policy.Path) bool { return !matches(p.At) })
		if written = written[:min(len(written), most-len(all))]; len(written) == 0 {
			continue
		}
		here := loaded.byProgram().launch(branch.When.Program)
		if system := branch.When.Platform; system != "" && system != here.Host.OS {
			here = here.onReferenceHost(system)
		}
		// A grant that is missing here does not change the answer.
		r, _ := here.Resolve(here.command, policy.SearchShallow)
		for _, path := range written {
			ask := func(action policy.Action) (Answer, bool) {
				question := policy.Question{Action: action, Subject: policy.Path{Text: path.Text, Dir: path.Dir, At: path.At}}
				judgement, problems := r.Answer(question)
				return Answer{Question: question, Judgement: judgement}.masked(loaded.loader.Mask()), !problems.Reaches(diag.Error)
			}
			if read, valid := ask(policy.Reading); valid {
				write, _ := ask(policy.Writing)
				_, kind, _ := policy.RealPath(here.Host, read.Names[0])
				all = append(all, PathAccess{read, write, path.Optional && kind == host.Missing})
			}
		}
	}
	return all
}

// writtenPaths returns the paths of a body.
func writtenPaths(p policy.Policy) []policy.Path {
	written := slices.Concat(p.DenyWrite, p.GitConfig, p.Ask.Within, []policy.Path{p.WorkingDir})
	for _, grant := range p.Grants {
		written = append(written, grant.Path)
	}
	for _, denial := range p.Denials {
		written = append(append(written, denial.Paths...), denial.Except...)
	}
	for _, expectation := range p.Expect {
		if expectation.IsPath() {
			written = append(written, expectation.Subject)
		}
	}
	return written
}
