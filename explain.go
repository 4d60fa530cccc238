package cordonc

import (
	"cmp"
	"errors"
	"slices"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/compile/targets"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/redact"
	"github.com/cordonc/cordonc/internal/explain"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

// ExplainOptions say what [Explain] is asked.
type ExplainOptions struct {
	// Question, if it has an Action, is answered.
	Question policy.Question
	// Target, if set, is asked what it makes of each entry.
	Target compile.Target
	// Wrap asks about the target as [BuildOptions.Wrap] builds it.
	Wrap bool
	// Command selects program blocks.
	Command []string
	Host    HostOptions
}

// Explanation is what a policy comes to.
type Explanation struct {
	// Answer is set if there was a question.
	Answer *Answer
	// Entries are set if there was a target, or no question.
	Entries []explain.Entry
	Target  compile.Target
	// Programs have blocks that were not selected.
	Programs []string
	Warnings diag.List
}

// Explain answers a question about a policy, or lists all that it says. It looks
// at the files as a run would, and does not lint.
func Explain(source Source, options ExplainOptions) (Explanation, error) {
	var target targets.Descriptor
	var format targets.Format
	var err error
	if options.Target != "" {
		if target, format, err = targets.Find(options.Target, ""); err != nil {
			return Explanation{}, err
		}
	}
	if options.Wrap {
		if options.Target == "" {
			return Explanation{}, errors.New("--wrap is about a target, so name one with --target")
		} else if err := target.CheckLaunch(compile.Launch{Wrapped: true}); err != nil {
			return Explanation{}, err
		}
		target.Domain = target.WrappedDomain()
	}
	options.Host.Portable = options.Host.Portable || target.AlwaysPortable
	here, err := options.launch(source, target.System)
	if err != nil {
		return Explanation{}, err
	}
	r, problems := here.Resolve(options.Command, lists.Either(options.Target == "", policy.SearchShallow, policy.SearchAll))
	e := Explanation{Target: options.Target}
	for _, program := range here.Policy.Programs() {
		if program.Text != r.Program {
			e.Programs = append(e.Programs, program.Text)
		}
	}
	if problems.Reaches(diag.Error) {
		return e, problems.Err()
	}
	if options.Question.Action != "" {
		answer, more := here.answer(r, options.Question)
		if !more.Reaches(diag.Error) {
			here.addHint(r, &answer)
		}
		e.Answer, problems = new(answer.masked(here.loader.Mask())), append(problems, more...)
	}
	if options.Target != "" {
		launch := target.StandIn(options.Command...)
		launch.Wrapped = options.Wrap
		_, diags, err := here.emit(r, target, format, launch)
		if err != nil {
			return e, err
		}
		e.Entries, diags = explain.MarkGaps(explain.Entries(r, &target.Domain), diags, target.Name.Enforcer(), gapname.ParseAll(r.AcceptGaps))
		problems.Add(diags...)
	} else if e.Answer == nil {
		e.Entries = explain.Entries(r, nil)
	}
	for i, entry := range e.Entries {
		e.Entries[i].Subject, e.Entries[i].Effect = here.loader.Mask().Apply(entry.Subject), here.loader.Mask().Apply(entry.Effect)
	}
	e.Warnings = slices.Concat(here.Warnings, problems).Sorted()
	return e, e.Warnings.Err()
}

// launch loads the policy for a system, or else for this one. Unless the options
// say where things lie there, they lie where they do here.
func (o ExplainOptions) launch(source Source, system host.OS) (launch, error) {
	h, err := host.Local()
	if err == nil {
		h, err = analysisHost(h, source)
	}
	system = cmp.Or(system, h.OS)
	if err == nil && o.Host != (HostOptions{}) {
		h, err = HostFor(system, source, o.Host)
	}
	if err != nil {
		return launch{}, err
	}
	loaded, err := loadToEnforce(source, lang.Options{Host: h, TraceUses: true, WithholdKeys: true})
	if err != nil {
		return launch{}, err
	}
	here := launch{Loaded: *loaded}
	if system != h.OS {
		here = here.onReferenceHost(system)
	}
	return here, nil
}

// Answer is a question with its answer.
type Answer struct {
	policy.Question
	policy.Judgement
	// Through gives, for a place of By in a module or preset, the use blocks that lead to it, the innermost first.
	Through map[diag.Range][]diag.Range
	// Hint says what would allow it, if it is refused.
	Hint string
}

func (l *Loaded) answer(r *policy.Resolved, q policy.Question) (Answer, diag.List) {
	judgement, problems := r.Answer(q)
	answer := Answer{Question: q, Judgement: judgement, Through: map[diag.Range][]diag.Range{}}
	for _, at := range answer.By {
		answer.Through[at] = l.loader.UsesLeadingTo(at, policy.Condition{Platform: r.Host.OS, Program: r.Program})
	}
	return answer, problems
}

func (l *Loaded) addHint(r *policy.Resolved, answer *Answer) {
	if answer.Verdict == policy.Deny {
		answer.Hint = l.advisor(r).Hint(answer.Question, answer.Judgement)
	}
}

// masked returns the answer without the secrets of its policy.
func (answer Answer) masked(mask *redact.Mask) Answer {
	answer.Subject.Text, answer.Reason, answer.Hint = mask.Apply(answer.Subject.Text), mask.Apply(answer.Reason), mask.Apply(answer.Hint)
	answer.Names = slices.Clone(answer.Names)
	for i, name := range answer.Names {
		answer.Names[i] = mask.Apply(name)
	}
	return answer
}
