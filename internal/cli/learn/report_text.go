package learn

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/remedy"
	"github.com/cordonc/cordonc/policy"
)

// Text returns the report for people.
func (s Summary) Text() string {
	var out strings.Builder
	switch {
	case len(s.Refused) > 0:
		out.WriteString("cordonc: refused\n")
	case len(s.Probed) > 0:
		out.WriteString("cordonc: nothing that it needed was refused\n")
	default:
		out.WriteString("cordonc: nothing was refused\n")
	}
	s.writeRefusals(&out)
	if s.Omitted > 0 {
		fmt.Fprintf(&out, "  and %d more attempts\n", s.Omitted)
	}
	if len(s.Probed) > 0 {
		fmt.Fprintf(&out, "It also looked for %d that it went on without, which --report=json lists.\n", len(s.Probed))
	}
	if len(s.Lines) > 0 {
		fmt.Fprintf(&out, "These lines would allow it, where no reason is given:\n  %s\n", strings.Join(s.Lines, "\n  "))
	}
	if s.Flags != "" {
		fmt.Fprintf(&out, "Or these flags:\n  %s\n", escape.Printable(s.Flags))
	}
	for _, note := range s.Notes {
		fmt.Fprintf(&out, "note: %s\n", escape.Printable(note))
	}
	return out.String()
}

// writeRefusals gives many files of one directory one line, in the place of the first.
func (s Summary) writeRefusals(out *strings.Builder) {
	const mostListed = 3
	neighbours := map[neighbourhood][]Refusal{}
	for _, refusal := range s.Refused {
		neighbours[refusal.neighbourhood()] = append(neighbours[refusal.neighbourhood()], refusal)
	}
	for _, refusal := range s.Refused {
		more := ""
		if group := neighbours[refusal.neighbourhood()]; len(group) > mostListed && refusal != group[0] {
			continue
		} else if len(group) > mostListed {
			refusal = slices.MinFunc(group, func(a, b Refusal) int { return paths.Compare(a.Subject, b.Subject) })
			more = fmt.Sprintf(" and %d more in that directory", len(group)-1)
		}
		if refusal.Reason != "" {
			more += " (" + refusal.Reason + ")"
		}
		fmt.Fprintf(out, "  %-8s %s\n", refusal.Access, escape.Printable(remedy.FromHome(refusal.Subject, s.home)+more))
		if refusal.Hint != "" {
			fmt.Fprintf(out, "           hint: %s\n", escape.Printable(refusal.Hint))
		}
	}
}

type neighbourhood struct {
	access        policy.Action
	reason, place string
}

func (r Refusal) neighbourhood() neighbourhood {
	if path.IsAbs(r.Subject) {
		return neighbourhood{r.Access, r.Reason, path.Dir(r.Subject)}
	}
	return neighbourhood{r.Access, r.Reason, r.Subject}
}
