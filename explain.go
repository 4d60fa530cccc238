package cordonc

import (
	"slices"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

// ExplainOptions say what [Explain] is asked.
type ExplainOptions struct {
	// Question, if it has an Action, is answered.
	Question policy.Question
	// Target, if set, is asked what it makes of each entry.
	Target compile.Target
	// Command selects program blocks.
	Command []string
	Host    HostOptions
}

// Explanation is what a policy comes to.
type Explanation struct {
	// Answer is set if there was a question.
	Answer *Answer
	// Entries are set if there was a target, or no question.
	Entries []Entry
	Target  compile.Target
	// Programs have blocks that were not selected.
	Programs []string
	Warnings diag.List
}

// Status is what a target makes of an entry.
type Status string

// The statuses.
const (
	Enforced      Status = "enforced"
	LeftToLaunch  Status = "left to the launcher"
	OnlyUnderRun  Status = "closed except under run"
	OutsideDomain Status = "outside the domain"
	OnlyInEval    Status = "outside the domain; only eval enforces it"
	OpenGap       Status = "gap"
	AcceptedGap   Status = "accepted gap"
)

// Entry is one thing that a resolved policy says.
type Entry struct {
	Section string `json:"section"`
	Subject string `json:"subject"`
	Effect  string `json:"effect"`
	// Depth counts the entries whose paths hold this one's.
	Depth int `json:"depth,omitzero"`
	// Implied is true if no line of the user's asks for the entry.
	Implied bool       `json:"implied,omitzero"`
	At      diag.Range `json:"at,omitzero"`
	// Status is set if there is a target, and Gaps if that is a gap.
	Status Status   `json:"status,omitzero"`
	Gaps   []string `json:"gaps,omitzero"`
}

// Explain answers a question about a policy, or lists all that it says. It looks
// at the files as a run would, and does not lint.
func Explain(source Source, options ExplainOptions) (Explanation, error) {
	here, err := options.launch(source)
	if err != nil {
		return Explanation{}, err
	}
	r, problems := here.Resolve(options.Command, policy.SearchAll)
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
		ruling, more := here.rule(r, options.Question)
		e.Answer, problems = new(ruling.masked(here.loader.Mask())), append(problems, more...)
	}
	if e.Answer == nil || options.Target != "" {
		e.Entries = entriesOf(r, options.Target)
	}
	if options.Target != "" {
		emit, err := emitterFor(options.Target, "")
		if err != nil {
			return e, err
		}
		_, shortfalls := emit(r, options.Command)
		problems.Add(e.markGaps(shortfalls, policy.ParseAcceptances(r.AcceptGaps))...)
	}
	for i, entry := range e.Entries {
		e.Entries[i].Subject, e.Entries[i].Effect = here.loader.Mask().Apply(entry.Subject), here.loader.Mask().Apply(entry.Effect)
	}
	e.Warnings = slices.Concat(here.Warnings, problems).Sorted()
	return e, e.Warnings.Err()
}

// launch loads the policy for the target's system. Unless the options
// say where things lie there, they lie where they do here.
func (o ExplainOptions) launch(source Source) (launch, error) {
	h, err := host.Local()
	if err == nil {
		h, err = judgedOn(h, source)
	}
	system := h.OS
	if o.Target != "" {
		system = SystemOf(o.Target)
	}
	if err == nil && o.Host != (HostOptions{}) {
		h, err = HostFor(system, source, o.Host)
	}
	if err != nil {
		return launch{}, err
	}
	loaded, err := loadToEnforce(source, lang.Options{Host: h, TraceUses: true})
	if err != nil {
		return launch{}, err
	}
	here := launch{Loaded: *loaded}
	if system != h.OS {
		here = here.onReferenceHost(system)
	}
	return here, nil
}

// markGaps puts each gap on its entries, and returns what else the emitter said.
func (e *Explanation) markGaps(shortfalls diag.List, accepted policy.Acceptances) (rest diag.List) {
	byPlace := map[diag.Range][]int{}
	for i, entry := range e.Entries {
		if entry.At.File != nil {
			byPlace[entry.At] = append(byPlace[entry.At], i)
		}
	}
	for _, d := range shortfalls.Sorted() {
		if !enforce.IsGap(d) {
			rest.Add(d)
			continue
		}
		places := byPlace[d.At]
		if places == nil {
			places = []int{len(e.Entries)}
			e.Entries = append(e.Entries, Entry{Section: "other gaps", Subject: d.Message, At: d.At})
		}
		open := !accepted.Cover(e.Target.Enforcer(), enforce.GapOf(d))
		for _, i := range places {
			entry := &e.Entries[i]
			if !slices.Contains(entry.Gaps, d.Code) {
				entry.Gaps = append(entry.Gaps, d.Code)
			}
			if open {
				entry.Status = OpenGap
			} else if entry.Status != OpenGap {
				entry.Status = AcceptedGap
			}
		}
	}
	return rest
}
