package learn

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/internal/remedy"
	"github.com/cordonc/cordonc/policy"
)

// sighting is the last time that a refusal was met.
type sighting struct {
	// attempt is its place among all attempts, and progress how far its process had come.
	attempt, process, progress int
	// onlyLooked is true if the command never did more than stat the file.
	onlyLooked, executed bool
}

// weight says how likely a refusal is to matter, most likely first.
type weight int

const (
	// wrongStart is the caller's directory, without which the command started in another.
	wrongStart weight = iota
	// blocking is a connection, a write, a program or a protected file, and anything after which a process stopped.
	blocking
	// passedOver is a file that the command did without.
	passedOver
	// probe is a file or call that programs try on their own, and that the command did without.
	probe
)

// settingsDirs contain what programs look for in case it is there. So do the home's dot files, and the directories above the project.
const settingsDirs = "/etc /sys /var /run /dev"

func (r *Report) weigh(refusal Refusal, seen sighting, failed bool) weight {
	// A program that gives up still opens a few files, for its message or its stack trace.
	const filesToGiveUp = 8
	wentOn := r.progress[seen.process]-seen.progress > filesToGiveUp
	file, cwd := refusal.Subject, r.locate(r.policy.Host.Cwd)
	switch {
	case refusal.grant == cwd && r.policy.WorkingDir != cwd:
		return wrongStart
	case refusal.Access == policy.Calling:
		return lists.Either(wentOn && refusal.Reason == "", probe, lists.Either(wentOn, passedOver, blocking))
	case refusal.Access != policy.Reading || seen.executed || refusal.protected && !seen.onlyLooked:
		return blocking
	case paths.Within(file, cwd) && !r.isBroad(cwd) || refusal.protected:
		return lists.Either(wentOn, passedOver, blocking)
	case seen.onlyLooked && (wentOn || r.isBroad(file)), !failed && paths.WithinAny(file, strings.Fields(settingsDirs)):
		return probe
	case !wentOn:
		return blocking
	case paths.WithinAny(file, strings.Fields(settingsDirs)) || strings.HasPrefix(r.fromHome(file), "~/.") || paths.Within(cwd, path.Dir(file)):
		return probe
	}
	return passedOver
}

// Summary is a finished report.
type Summary struct {
	// Refused starts with what is likeliest to have made the command fail.
	Refused []Refusal `json:"refused"`
	// Probed is what passing runs try too. It gets no line.
	Probed  []Refusal `json:"probed"`
	Omitted int       `json:"omitted,omitzero"`
	Lines   []string  `json:"lines"`
	// Flags say what Lines do, for a policy that has no HCL file.
	Flags string `json:"flags,omitzero"`
	// Notes are about what the sandbox withholds without refusing a call.
	Notes []string `json:"notes"`

	home string
}

// Summary ends the report, once the command has ended.
func (r *Report) Summary(advisor remedy.Advisor, command []string, failed bool) Summary {
	weights := map[Refusal]weight{}
	for refusal, seen := range r.refusals {
		if port := refusal.hostPort; port == 0 || !r.served[port] && isServed(port) {
			weights[refusal] = r.weigh(refusal, seen, failed)
		}
	}
	// The later a refusal, the likelier that the command ended on it.
	all := slices.SortedFunc(maps.Keys(weights), func(a, b Refusal) int {
		return cmp.Or(cmp.Compare(weights[a], weights[b]), r.refusals[b].attempt-r.refusals[a].attempt)
	})
	firstProbe := slices.IndexFunc(all, func(refusal Refusal) bool { return weights[refusal] == probe })
	// With nothing else to blame, a probe may have mattered after all.
	if firstProbe < 0 || failed && weights[all[0]] > blocking {
		firstProbe = len(all)
	}
	refused := all[:firstProbe]
	r.advise(advisor, refused)

	lines, writable := r.lines(refused)
	s := Summary{
		Refused: distinct(refused), Probed: distinct(all[firstProbe:]), Omitted: r.omitted, Lines: lists.Map(lines, remedy.Line.String), Flags: lines.Flags(r.policy.Form),
		Notes: append([]string{}, r.portNotes()...), home: r.home,
	}
	for _, name := range writable {
		if step := advisor.MakeWritable(name); step != "" {
			s.Notes = append(s.Notes, fmt.Sprintf("%s cannot be granted both ways, so %s", r.fromHome(name), step))
		}
	}
	if failed {
		s.Notes = append(s.Notes, r.variableNotes(command)...)
	}
	return s
}

func distinct(refusals []Refusal) []Refusal {
	return lists.DistinctBy(append([]Refusal{}, refusals...), func(r Refusal) [2]string { return [2]string{string(r.Access), r.Subject} })
}

// advise adds the hints for what a line alone would not allow. Each resolves the policy again, so only the first refusals get one.
func (r *Report) advise(advisor remedy.Advisor, refusals []Refusal) {
	const mostAdvised = 40
	for i := range refusals[:min(len(refusals), mostAdvised)] {
		switch refusal := &refusals[i]; {
		case refusal.protected || refusal.grant != "":
			if advice := advisor.File(refusal.Access, refusal.Subject); advice.Rule != nil {
				refusal.Reason, refusal.Hint, refusal.grant = describe(advice.Rule), advice.Hint, ""
			}
		case refusal.Access == policy.Connecting && refusal.Reason != "" && refusal.Hint == "":
			question := policy.Question{Action: policy.Connecting, Subject: policy.Path{Text: refusal.Subject}}
			if judgement, problems := r.policy.Answer(question); !question.IsPath() && problems == nil && judgement.Verdict == policy.Deny {
				refusal.Hint = advisor.Hint(question, judgement)
			}
		}
	}
}

// lines returns the attributes and blocks that would allow the refusals, as far as any can, and the paths that they make writable.
func (r *Report) lines(refusals []Refusal) (lines remedy.Lines, writable []string) {
	grants := map[policy.GrantKind][]string{}
	var others remedy.Lines
	for _, refusal := range refusals {
		attribute := refusal.line.Attribute
		if refusal.grant != "" && isSpellable(refusal.grant) {
			attribute, grants[refusal.kind] = refusal.kind.String(), append(grants[refusal.kind], refusal.grant)
		} else if attribute != "" {
			others = append(others, refusal.line)
		}
		if attribute != "" && !slices.ContainsFunc(lines, func(l remedy.Line) bool { return l.Attribute == attribute }) {
			lines = append(lines, remedy.Line{Attribute: attribute})
		}
	}
	writable = gather(grants[policy.ReadWrite], r.isBroad)
	grants[policy.ReadWrite] = writable
	grants[policy.ReadOnly] = slices.DeleteFunc(gather(grants[policy.ReadOnly], r.isBroad), func(name string) bool { return paths.WithinAny(name, writable) })
	for kind, names := range grants {
		if len(names) > 0 {
			others = append(others, remedy.Granting(kind, policyfile.Quote, lists.Map(outermost(names), r.fromHome)...))
		}
	}

	others = lists.DistinctBy(others, remedy.Line.String)
	for i, line := range lines {
		var entries, flags []string
		for _, other := range others {
			if other.Attribute == line.Attribute {
				entries, flags = append(entries, other.Entry), append(flags, other.Flags)
			}
		}
		lines[i].Entry, lines[i].Flags = strings.Join(entries, ", "), strings.TrimSpace(strings.Join(flags, " "))
	}
	return slices.DeleteFunc(lines, func(l remedy.Line) bool { return l.Entry == "" }), writable
}
